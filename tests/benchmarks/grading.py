"""Times a Submit over HTTP, beside a fresh Python and otter-grader on the same cases."""

import itertools
import json
import os
import secrets
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from app.files import LESSONS
from app.grading.answer_key import answer_key
from app.grading.compare import difference
from app.loader.load import load_lesson
from app.sandbox import Sandbox
from app.sandbox.child.codec import decode
from tests.benchmarks.harness import Row
from tests.support import form_of, running_server, wait_until

LESSON, SMALL, LARGE = "calibration", "challenge-report", "challenge-bins"
# Learners take turns, so that none of them meets the rate limit.
LEARNERS = 30
SUBMITS_PER_ROUND = 5
serial = itertools.count()


class Workload:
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

    def answer(self):
        """Return a right answer that differs from all earlier ones, so that no cache can help."""
        return f"{self.block.solution}\nsubmission_{next(serial)} = None\n"

    def fresh_python(self):
        results = f"json.dumps([{', '.join(self.calls)}], default=lambda a: a.tolist())"
        printed = python("-I", "-c", f"import json, numpy as np\n{self.answer()}print({results})")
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
        Path(folder, "answer.py").write_text(f"import numpy as np\n{self.answer()}")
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
    """One browser, with its own cookie, that has opened the challenges."""

    def __init__(self, connection, challenges):
        self.connection, self.cookie = connection, ""
        self.tab, self.submitted = secrets.token_hex(6), 0
        ids = [challenge.block.id for challenge in challenges]
        self.forms = {id: form_of(self.request("GET", f"/lessons/{LESSON}/{id}"), id) for id in ids}

    def submit(self, challenge):
        form = self.forms[challenge.block.id]
        self.submitted += 1
        stamp, token = f"{self.tab}.{self.submitted}", secrets.token_hex(8)
        fields = form.data(action="submit", code=challenge.answer(), stamp=stamp, token=token)
        headers = {"HX-Request": "true", "Content-Type": "application/x-www-form-urlencoded"}
        page = self.request("POST", form.url, urlencode(fields, doseq=True).encode(), headers)
        assert 'data-verdict="correct"' in page, page

    def request(self, method, url, body=None, headers=None):
        self.connection.request(method, url, body, {"Cookie": self.cookie, **(headers or {})})
        response = self.connection.getresponse()
        page = response.read().decode()
        assert response.status == 200, page
        self.cookie = response.getheader("Set-Cookie", self.cookie).partition(";")[0]
        return page


@contextmanager
def submitting(challenges, **settings):
    """Start a server, and yield a function that submits an answer as the next learner."""
    with (
        running_server(**settings) as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection,
    ):
        wait_until(lambda: json.load(urlopen(f"{server.url}/healthz"))["sandbox"] == "ready", 300)
        learners = [Learner(connection, challenges) for _ in range(LEARNERS)]
        turns = itertools.cycle(learners)
        yield lambda challenge: next(turns).submit(challenge)

        (database,) = server.data.glob("*.db")
        with closing(sqlite3.connect(database)) as records:
            (stored,) = records.execute("SELECT count(*) FROM attempts").fetchone()
        assert stored == sum(learner.submitted for learner in learners)


def milliseconds(action, *arguments, pause=0.02):
    """Time an action. The pause lets the work that is left over from the last one finish."""
    time.sleep(pause)
    began = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began) * 1000


def compare(submit, challenge, name, peer, rounds, target):
    """Alternate Submits with the peer's runs, so that both meet the same load on the machine."""
    ours, theirs = [], []
    for _ in range(rounds):
        ours += [milliseconds(submit, challenge) for _ in range(SUBMITS_PER_ROUND)]
        theirs.append(milliseconds(peer))
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    what = f"Submit, median ({challenge.block.id}, {len(challenge.trials)} cases)"
    beside = f"{name} {theirs:,.0f} ms: {theirs / ours:.1f}×"
    return Row(what, ours, "ms", beside, f"{target}× quicker", theirs / ours >= target)


def default_rows(small, large):
    with submitting([small, large]) as submit, tempfile.TemporaryDirectory() as folder:
        for challenge in (small, large):
            yield compare(submit, challenge, "fresh Python", challenge.fresh_python, 20, target=5)
        yield compare(submit, small, "otter-grader", lambda: small.otter(folder), 5, target=100)


def wasm_rows(small):
    with submitting([small], EIGHTY_SANDBOX="wasm") as submit:
        # The pause is long enough for a new process to get ready.
        times = [milliseconds(submit, small, pause=3) for _ in range(7)]
        yield Row("Submit on wasm, median", statistics.median(times), "ms")


def load_challenges():
    blocks = load_lesson(LESSONS / LESSON).graded
    with Sandbox() as sandbox:
        return [Workload(blocks[id], sandbox) for id in (SMALL, LARGE)]


def run():
    small, large = load_challenges()
    return [*default_rows(small, large), *wasm_rows(small)]
