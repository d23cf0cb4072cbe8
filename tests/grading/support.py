"""Challenges to test with, and short ways to play them."""

import functools
import tempfile
import textwrap
from pathlib import Path

from click.testing import CliRunner

from app.blocks.challenge import Challenge
from app.cli import main
from app.files import LESSONS
from app.grading import grade
from app.loader.load import load_lesson
from app.sandbox import AUTHOR, Outcome, Owner
from app.sandbox.child.runner import handle
from tests.docs import DOCS

LEARNER = Owner("learner")

SPREAD = {
    "id": "spread",
    "function": "spread",
    "starter": "def spread(xs):\n    pass\n",
    "solution": "def spread(xs):\n    return xs.max() - xs.min()\n",
    "cases": [
        {"name": "Three numbers", "given": "xs = [1.5, 4.0, 2.0]"},
        {"given": "xs = [-7.25, 3.0]", "hidden": True},
        {"given": "xs = rng.random(5)"},
    ],
}


def challenge(**changes):
    return Challenge.model_validate({**SPREAD, **changes})


def shipped(id):
    return every_shipped_challenge()[id]


@functools.cache
def every_shipped_challenge():
    """By id, from the lessons, the tutorial and the lesson that `eighty new` writes."""
    with tempfile.TemporaryDirectory() as scratch:
        starter = Path(scratch, "starter")
        CliRunner().invoke(main, ["new", str(starter)], catch_exceptions=False)
        files = [*LESSONS.glob("*/lesson.yaml"), *DOCS.glob("tutorial/*/lesson.yaml")]
        lessons = [load_lesson(folder) for folder in (starter, *(file.parent for file in files))]
    blocks = (block for lesson in lessons for block in lesson.graded.values())
    return {block.id: block for block in blocks if isinstance(block, Challenge)}


class Relay:
    """The real sandbox for an author's jobs, and a function of the test's for a learner's."""

    def __init__(self, sandbox, answer):
        self.status, self._sandbox, self._answer = sandbox.status, sandbox, answer

    def run(self, job, owner, *limits):
        return self._sandbox.run(job, owner, *limits) if owner == AUTHOR else self._answer(job)


def failure_in_this_process(block, code, sandbox):
    """As `failure`, for tests that try hundreds of programs which they wrote themselves."""

    def run(job):
        messages = []
        handle(job, messages.append)
        return Outcome(messages)

    return grade.submit(block, textwrap.dedent(code), Relay(sandbox, run), LEARNER).failure


def failure(block, code, sandbox):
    """What a Submit reports, or None for a pass."""
    return grade.submit(block, textwrap.dedent(code), sandbox, AUTHOR).failure


def report(*lines):
    """An answer to `challenge-report` with this body, which starts on line 3."""
    body = "".join(f"    {line}\n" for line in lines)
    return f"import numpy as np\ndef calibration_report(p, y):\n{body}"


RETURN_REPORT = "return [[p.mean(), y.mean()], ((p - y) ** 2).mean()]"
