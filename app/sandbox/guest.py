"""What runs inside the sandbox on either back end: load every module, then serve one job.

A child replies with one JSON message per line. Its last line is DONE, OUT_OF_MEMORY or UNSUPPORTED.
The web process imports this module for those constants, and the fork server imports it before it
may load numpy, so `app.sandbox.child` is imported only inside the functions.
"""

import contextlib
import gc
import importlib
import importlib.machinery
import json
import random
import sys
from collections.abc import Callable
from typing import Any

from app.sandbox.importer import MemoryImporter
from app.sandbox.modules import MODULES

DONE = b"done"
OUT_OF_MEMORY = b"memory"
UNSUPPORTED = b"unsupported"
# A job with this key is plain Python that may call `send`. The self-test uses it.
PROBE = "sandbox-probe"

# The listed modules import these on first use. A child cannot load a compiled module from memory,
# and would spend time compiling the others in many runs. Not every Python has all of them.
LAZY_IMPORTS = """
    _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _multibytecodec
    _sha2 _suggestions _tokenize pyexpat termios unicodedata
    annotationlib ast difflib inspect linecache locale numpy.lib.recfunctions tokenize
""".split()  # noqa: SIM905


def preload() -> None:
    """Load everything that a job can need, since no file can be read afterwards."""
    from app.sandbox.child import seeding

    seeding.install()
    for name in MODULES:
        module = importlib.import_module(name)
        for public in getattr(module, "__all__", ()):
            getattr(module, public, None)
    for name in LAZY_IMPORTS:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)

    from app.sandbox.child import runner

    # Python specialises code that has run several times, and every child inherits the result.
    runner.warm_up(rounds=10)
    sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = MemoryImporter()
    # Without this, a child's garbage collector would write to every inherited object, and the
    # kernel would have to copy all the memory that the children share.
    gc.collect()
    gc.freeze()


def reseed() -> None:
    """Children are copies of one process, and would otherwise all draw the same numbers."""
    import numpy as np

    random.seed()
    np.random.seed(random.getrandbits(32))


def serve(job_json: bytes, write: Callable[[bytes], object]) -> None:
    """Run one job. If an unexpected error escapes, the missing last line reports a crash."""
    from app.sandbox.child import integers, runner

    encode = json.JSONEncoder(separators=(",", ":")).encode

    def send(message: Any) -> None:
        write(encode(message).encode() + b"\n")

    try:
        job = json.loads(job_json)
        if PROBE in job:
            exec(job[PROBE], {"send": send})
        else:
            runner.handle(job, send)
    except MemoryError:
        write(OUT_OF_MEMORY + b"\n")
    except integers.UnsupportedOnWasm:
        write(UNSUPPORTED + b"\n")
    else:
        write(DONE + b"\n")
