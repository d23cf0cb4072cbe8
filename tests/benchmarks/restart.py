"""From starting `eighty serve` on default settings to its first page."""

import os
import shutil
import statistics
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil

from app.files import LESSONS
from app.loader.copies import CopyStore
from app.loader.folders import lesson_files, lesson_id
from app.loader.library import Library
from app.loader.load import load_lesson
from app.sandbox import Sandbox
from tests.benchmarks.harness import Row
from tests.support import running_server

ROUNDS = 5


def write_lessons(folder, count):
    """Repeat the shipped lessons. Each gets its own maths and code, so that no cache helps."""
    shipped = lesson_files(LESSONS)
    for number in range(count):
        original = shipped[number % len(shipped)]
        name = lesson_id(original) + (f"-{number}" if number >= len(shipped) else "")
        file = shutil.copytree(original.parent, folder / name) / original.name
        text = file.read_text("utf-8").replace("numpy as np\n", f"numpy as np  # Copy {number}.\n")
        file.write_text(f"macros: {{copy: '{number}'}}\n{text}", "utf-8")


def cpu_seconds(pid):
    """Of the server, its workers and their sandboxes, with the children that have ended."""
    server, total = psutil.Process(pid), 0.0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def start(lessons, scratch, path):
    """The seconds until the page has come, and the CPU seconds spent by then."""
    options = {"data": scratch / "data", "XDG_CACHE_HOME": scratch / "cache"}
    with running_server(lessons, path=path, **options) as server:
        spent = cpu_seconds(server.process.pid)
        httpx.get(server.url + path, timeout=60).raise_for_status()
        assert not server.log.count("ERROR"), server.log
        return server.start_seconds, spent


def check_and_copy(lessons, scratch):
    """Do what a first start does, in this process, which no time limit cuts short."""
    began, spent = time.perf_counter(), cpu_seconds(os.getpid())
    copies = CopyStore(scratch / "cache/eighty/lessons")
    with Sandbox() as sandbox, closing(Library(lessons, sandbox, copies=copies)) as library:
        assert not library.errors
        return time.perf_counter() - began, cpu_seconds(os.getpid()) - spent


def row(what, starts, target=None):
    seconds, spent = map(statistics.median, zip(*starts, strict=True))
    limit, met = (f"{target} s", seconds < target) if target else ("", None)
    return Row(what, seconds, "s", f"{spent:.2f} s of CPU in all processes", limit, met)


def measure(lessons, scratch, name, target):
    files = lesson_files(lessons)
    paths = []
    for turn in range(ROUNDS):
        lesson = load_lesson(files[turn * (len(files) - 1) // (ROUNDS - 1)])
        # A last section names the next lesson, so it needs two lessons to be read.
        paths.append(f"/lessons/{lesson.id}/{lesson.sections[-1 if turn % 2 else 0].id}")
    yield row(f"The first full check of {name}", [check_and_copy(lessons, scratch)])
    yield row(f"Restart to a section, {name}", [start(lessons, scratch, p) for p in paths], target)
    yield row(f"Restart to the catalogue, {name}", [start(lessons, scratch, "/")])


def run():
    with tempfile.TemporaryDirectory() as folder:
        few, many = Path(folder, "few"), Path(folder, "many")
        write_lessons(many / "lessons", 100)
        return [
            *measure(LESSONS, few, "the shipped lessons", 1.5),
            *measure(many / "lessons", many, "100 lessons", 5),
        ]
