"""Submit over HTTP, attempt stored, beside a fresh Python and otter-grader on the same cases."""

import asyncio
import itertools
import json
import os
import re
import secrets
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

from app.files import LESSONS
from app.grading.answer_key import answer_key
from app.grading.compare import difference
from app.loader.load import load_lesson
from app.sandbox import Sandbox
from app.sandbox.child.codec import decode
from tests.benchmarks.harness import Row
from tests.support import form_of, running_server, wait_until

LESSON, SMALL, LARGE = "calibration", "challenge-report", "challenge-bins"
CROWD, LOOPS, AT_ONCE = 300, 10, 8
ROUNDS, ROUND_SECONDS = 3, 2
PASSED = b'data-verdict="correct"'
serial = itertools.count()


class Challenge:
    def __init__(self, block, sandbox):
        self.block = block
        self.trials = [t for t in answer_key(block, sandbox).trials if not t.raises]
        self.calls = [
            "{}({})".format(
                block.function,
                ", ".join(f"np.array({decode(t.inputs[p]).tolist()})" for p in block.positional),
            )
            for t in self.trials
        ]

    def sound(self):
        """No two are the same, so that no cache can help anyone."""
        return f"{self.block.solution}\nsubmission_{next(serial)} = None\n"

    def endless(self):
        return f"def {self.block.function}(*_):\n    while True:\n        n = {next(serial)}\n"

    def fresh_python(self):
        results = f"json.dumps([{', '.join(self.calls)}], default=lambda a: a.tolist())"
        printed = python("-I", "-c", f"import json, numpy as np\n{self.sound()}print({results})")
        for trial, got in zip(self.trials, json.loads(printed), strict=True):
            assert difference(got, trial.expected, trial.tolerance) is None

    def otter(self, folder):
        cases = [
            {
                "code": f">>> np.allclose(np.hstack({call}), {flat(trial.expected)})\nTrue",
                "hidden": False,
            }
            for call, trial in zip(self.calls, self.trials, strict=True)
        ]
        test = {"name": "q1", "points": 1, "suites": [{"type": "doctest", "cases": cases}]}
        Path(folder, "tests").mkdir(exist_ok=True)
        Path(folder, "tests/q1.py").write_text(f"OK_FORMAT = True\ntest = {test!r}\n")
        Path(folder, "answer.py").write_text(f"import numpy as np\n{self.sound()}")
        printed = python("-m", "otter", "check", "answer.py", "-q", "q1", cwd=folder)
        assert "All tests passed" in printed, printed


def flat(value):
    return [n for part in value for n in flat(part)] if hasattr(value, "__len__") else [value]


def python(*arguments, cwd=None):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


class Learner:
    """One browser's connection. It speaks HTTP itself, to leave the processors to the server."""

    def __init__(self, port):
        self.port, self.cookie, self.forms, self.submitted = port, "", {}, 0

    async def connect(self):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.used = time.monotonic()

    async def arrive(self, challenges):
        await self.connect()
        for name in challenges:
            page = await self.ask(f"GET /lessons/{LESSON}/{name}")
            self.forms[name] = form_of(page.decode(), name)
        self.tab = secrets.token_hex(6)

    async def submit(self, challenge, code):
        form = self.forms[challenge.block.id]
        self.submitted += 1
        stamp, token = f"{self.tab}.{self.submitted}", secrets.token_hex(8)
        body = urlencode(form.data("Submit", code=code, stamp=stamp, token=token), doseq=True)
        headers = "HX-Request: true\r\nContent-Type: application/x-www-form-urlencoded\r\n"
        return await self.ask(f"POST {form.url}", headers, body)

    async def pass_(self, challenge):
        assert PASSED in (page := await self.submit(challenge, challenge.sound())), page

    async def ask(self, line, headers="", body=""):
        if time.monotonic() - self.used > 20:  # The server hangs up on idle connections.
            self.writer.close()
            await self.connect()
        self.used = time.monotonic()
        self.writer.write(
            f"{line} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\nCookie: {self.cookie}\r\n{headers}"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode()
        page = await self.reader.readexactly(int(re.search(r"(?i)content-length: (\d+)", head)[1]))
        assert head.startswith("HTTP/1.1 200"), head + page.decode()
        if cookie := re.search(r"(?i)set-cookie: ([^;]+)", head):
            self.cookie = cookie[1]
        return page


class Crowd:
    """Learners who take turns, so that nobody meets the limit on one person's requests."""

    def __init__(self, server, size, challenges):
        self.server, self.loop = server, asyncio.new_event_loop()
        wait_until(lambda: json.load(urlopen(f"{server.url}/healthz"))["sandbox"] == "ready", 300)
        self.learners = [Learner(server.port) for _ in range(size)]
        self.turns = itertools.cycle(self.learners)
        for learner in self.learners:
            self.together(learner.arrive([challenge.block.id for challenge in challenges]))

    def together(self, *tasks):
        async def gather():
            return await asyncio.wait_for(asyncio.gather(*tasks), 120)

        return self.loop.run_until_complete(gather())

    def one(self, challenge):
        self.loop.run_until_complete(next(self.turns).pass_(challenge))

    def rate(self, challenge, seconds):
        began = time.perf_counter()

        async def keep_submitting(learners):
            count = 0
            while time.perf_counter() - began < seconds:
                await learners[count % len(learners)].pass_(challenge)
                count += 1
            return count

        counts = self.together(
            *(keep_submitting(self.learners[i::AT_ONCE]) for i in range(AT_ONCE))
        )
        return sum(counts) / (time.perf_counter() - began)

    def rush(self, challenge):
        """Seconds until the last sound answer. The endless loops go first, as is hardest."""
        began = time.perf_counter()

        async def endless(learner):
            assert b'data-verdict="incorrect"' in await learner.submit(
                challenge, challenge.endless()
            )
            return 0

        async def sound(learner):
            await learner.pass_(challenge)
            return time.perf_counter() - began

        loops, others = self.learners[:LOOPS], self.learners[LOOPS:]
        return max(self.together(*map(endless, loops), *map(sound, others)))

    def ready_child_mb(self, depth):
        time.sleep(3)  # Until the last run's replacement is ready.
        processes = [psutil.Process(self.server.process.pid)]
        for _ in range(depth):
            processes = [child for process in processes for child in process.children()]
        alive = [process for process in processes if process.status() != psutil.STATUS_ZOMBIE]
        return max(process.memory_full_info().uss for process in alive) / 1e6

    def close(self):
        for learner in self.learners:
            learner.writer.close()
        self.together(*(learner.writer.wait_closed() for learner in self.learners))
        self.loop.close()

    def check_stored(self):
        (database,) = self.server.data.glob("*.db")
        with closing(sqlite3.connect(database)) as connection:
            (stored,) = connection.execute("SELECT count(*) FROM attempts").fetchone()
        assert stored == sum(learner.submitted for learner in self.learners)


def fresh_python_rate(challenge):
    began, workers = time.perf_counter(), len(os.sched_getaffinity(0))

    def keep_grading(_):
        count = 0
        while time.perf_counter() - began < ROUND_SECONDS:
            challenge.fresh_python()
            count += 1
        return count

    with ThreadPoolExecutor(workers) as threads:
        return sum(threads.map(keep_grading, range(workers))) / (time.perf_counter() - began)


def latency(crowd, challenge, peer, rounds):
    """Medians of ours and the peer's. Each begins on a settled machine, as one learner's does."""
    ours, theirs = [], []
    for _ in range(rounds):
        for times, act in [(ours, lambda: crowd.one(challenge))] * 5 + [(theirs, peer)]:
            time.sleep(0.02)
            began = time.perf_counter()
            act()
            times.append((time.perf_counter() - began) * 1000)
    return statistics.median(ours), statistics.median(theirs)


def quicker(what, ours, theirs, name, times):
    beside = f"{name} {theirs:,.0f} ms: {theirs / ours:.1f}×"
    return Row(what, ours, "ms", beside, f"{times}× quicker", theirs / ours >= times)


def native_rows(small, large):
    with (
        running_server(EIGHTY_SANDBOX="native") as server,
        closing(Crowd(server, CROWD, [small, large])) as crowd,
        tempfile.TemporaryDirectory() as folder,
    ):
        for challenge in (small, large):
            crowd.rate(challenge, 0.5)
            name = f"{challenge.block.id}, {len(challenge.trials)} cases"
            times = latency(crowd, challenge, challenge.fresh_python, 30)
            yield quicker(f"Submit, median ({name})", *times, "fresh Python", 8)
            pairs = [
                (crowd.rate(challenge, ROUND_SECONDS), fresh_python_rate(challenge))
                for _ in range(ROUNDS)
            ]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            beside = f"fresh Python {theirs:.0f}/s: {ours / theirs:.1f}×"
            yield Row(f"Submits sustained ({name})", ours, "/s", beside, "8×", ours >= 8 * theirs)
        times = latency(crowd, small, lambda: small.otter(folder), 5)
        yield quicker(f"Submit, median ({SMALL})", *times, "otter-grader", 100)
        last = crowd.rush(small)
        what = f"Last sound answer of {CROWD} at once, {LOOPS} of them endless"
        yield Row(what, last, "s", target="3 s", met=last <= 3)
        memory = crowd.ready_child_mb(depth=2)
        yield Row("Private memory of a ready child", memory, "MB", target="5 MB", met=memory <= 5)
        crowd.check_stored()


def wasm_rows(small):
    with (
        running_server(EIGHTY_SANDBOX="wasm") as server,
        closing(Crowd(server, AT_ONCE, [small])) as crowd,
    ):
        crowd.one(small)
        times = []
        for _ in range(7):
            memory = crowd.ready_child_mb(depth=1)
            began = time.perf_counter()
            crowd.one(small)
            times.append((time.perf_counter() - began) * 1000)
        ready = statistics.median(times)
        yield Row("Wasm: Submit when ready, median", ready, "ms", target="100 ms", met=ready <= 100)
        yield Row("Wasm: Submits sustained", crowd.rate(small, 10), "/s")
        yield Row("Wasm: private memory of a ready process", memory, "MB")
        crowd.check_stored()


def run():
    blocks = load_lesson(LESSONS / LESSON).graded
    with Sandbox("native") as sandbox:
        small, large = (Challenge(blocks[name], sandbox) for name in (SMALL, LARGE))
    return [*native_rows(small, large), *wasm_rows(small)]
