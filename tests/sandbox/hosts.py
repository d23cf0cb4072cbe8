"""Starts host.py as this user or, when the tests run as root, as one with no privileges."""

import contextlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil

from app.files import cache_folder
from app.sandbox import Outcome

NOBODY = 65534
PROJECT = Path(__file__).parents[2]
SCRIPT = Path(__file__).with_name("host.py")
PACKAGES = ["app", "numpy", "psutil", "platformdirs", "pyseccomp"]


class Host:
    def __init__(self, kind, command=(sys.executable, SCRIPT), **how):
        environment = {**os.environ, "PYTHONPATH": str(PROJECT), "CANARY": "environment-canary"}
        self.process = subprocess.Popen(
            [*command, kind],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            **how | {"env": environment | how.get("env", {})},
        )
        self.pid = self.process.pid
        self.status = json.loads(self.process.stdout.readline())

    def begin(self, source, confined=True, **limits):
        order = {"source": textwrap.dedent(source), "confined": confined, "limits": limits}
        print(json.dumps(order), file=self.process.stdin, flush=True)

    def result(self):
        return Outcome(**json.loads(self.process.stdout.readline()))

    def run(self, source, confined=True, **limits):
        self.begin(source, confined, **limits)
        return self.result()

    def descendants(self):
        return living(psutil.Process(self.pid).children(recursive=True))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()


def unprivileged_host(kind, folder):
    """Root's home is closed to others, so the host gets its own copy of all that it needs."""
    if not (folder / "host.py").exists():
        shutil.copy(SCRIPT, folder)
        for name in PACKAGES:
            origin = Path(importlib.util.find_spec(name).origin)
            if origin.name != "__init__.py":
                shutil.copy(origin, folder)
                continue
            for source in origin.parents[1].glob(f"{name}*"):
                if source.name in (name, f"{name}.libs"):
                    shutil.copytree(source, folder / source.name, ignore=lambda *_: ["tests"])
    if kind == "wasm":
        cache = cache_folder() / "wasm"
        ignored = shutil.ignore_patterns("tmp*")
        shutil.copytree(cache, folder / "cache/eighty/wasm", ignore=ignored, dirs_exist_ok=True)
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, NOBODY, NOBODY)
    how = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": folder}
    environment = {"PYTHONPATH": "", "HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    return Host(kind, [_python_for(how), folder / "host.py"], env=environment, **how)


def _python_for(how):
    name = "python{}.{}".format(*sys.version_info)
    system = f"/usr/bin/{name}"

    def candidates():
        yield from (sys.executable, system)
        # A Python that uv fetched for root lies in root's home, but runs from anywhere.
        if not (copy := how["cwd"] / "python").exists():
            ignored = shutil.ignore_patterns("site-packages", "test")
            shutil.copytree(sys.base_prefix, copy, symlinks=True, ignore=ignored)
        yield copy / "bin" / name

    for python in candidates():
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([python, "-I", "-c", ""], check=True, **how)
            return python
    raise AssertionError(f"These tests need a Python that any user can run, such as {system}.")


def living(processes):
    alive = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive
