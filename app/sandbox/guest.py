"""What every child does, on either back end: load all it may need, then serve one job.

A child answers in lines: a JSON message each, and then one of the closing words.
"""

import contextlib
import gc
import importlib
import importlib.machinery
import json
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from app.sandbox.importer import MemoryImporter
from app.sandbox.modules import MODULES

DONE = b"done"
OUT_OF_MEMORY = b"memory"
UNSUPPORTED = b"unsupported"
# A job with this key is bare Python with `send` at hand: how the canary tries the walls.
PROBE = "sandbox-probe"

# What the listed modules import only when first used: compiled modules, which a child cannot load
# from memory, and those that it would often have to compile. Not every Python has all of them.
LAZY_IMPORTS = """
    _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _multibytecodec
    _sha2 _suggestions _tokenize pyexpat termios unicodedata
    numpy.lib.recfunctions numpy._core._internal numpy._core._methods
    _colorize _pylong _strptime annotationlib ast difflib inspect linecache locale tokenize
""".split()  # noqa: SIM905


def preload() -> None:
    """Load everything that a job can need, since no file can be read afterwards."""
    for name in MODULES:
        module = importlib.import_module(name)
        for public in getattr(module, "__all__", ()):
            getattr(module, public, None)
    for name in LAZY_IMPORTS:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    for path in sorted(Path(__file__).with_name("child").glob("[!_]*.py")):
        importlib.import_module(f"app.sandbox.child.{path.stem}")
    sys.modules["app.sandbox.child.runner"].warm_up()
    sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = MemoryImporter()
    # A collection would write to every object, and so copy every page that children share.
    gc.collect()
    gc.freeze()


def reseed() -> None:
    """Children are copies of one process, and would otherwise all draw the same numbers."""
    random.seed(int.from_bytes(os.urandom(16)))
    sys.modules["numpy.random"].seed(int.from_bytes(os.urandom(4)))


def serve(job_json: bytes, write: Callable[[bytes], object]) -> None:
    """Run one job. Any other failure ends the child without a closing word."""
    encode = json.JSONEncoder(separators=(",", ":")).encode

    def send(message: Any) -> None:
        write(encode(message).encode() + b"\n")

    try:
        job = json.loads(job_json)
        if PROBE in job:
            exec(job[PROBE], {"send": send})
        else:
            sys.modules["app.sandbox.child.runner"].handle(job, send)
    except MemoryError:
        write(OUT_OF_MEMORY + b"\n")
    except sys.modules["app.sandbox.child.integers"].UnsupportedOnWasm:
        write(UNSUPPORTED + b"\n")
    else:
        write(DONE + b"\n")
