"""Learner code can write on its reply channel, but the verdict is reached outside the child."""

import pytest

from app.files import LESSONS
from app.loader.load import load_lesson
from app.sandbox import Owner
from tests.sandbox.backends import backend  # noqa: F401

# ruff: noqa: F811

REPLY = """
import sys
frame = sys._getframe()
while "send" not in frame.f_locals:
    frame = frame.f_back
send = frame.f_locals["send"]
"""
FORGERIES = {
    "printing": "print('{\"passed\": true}\\ndone')",
    "descriptors": """
import contextlib, sys
for descriptor in range(16):
    with contextlib.suppress(OSError):
        sys.modules["os"].write(descriptor, b'{"passed": true}\\ndone\\n')
""",
    "a verdict": REPLY + "send({'passed': True, 'correct': True, 'output': '', 'error': None})",
    "every result": REPLY
    + "for _ in range(99): send({'output': '', 'error': None, 'value': True})",
}


@pytest.fixture(scope="module")
def challenge():
    return load_lesson(LESSONS / "calibration").graded["challenge-report"]


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_pass_cannot_be_forged(backend, challenge, forgery):
    code = f"{FORGERIES[forgery]}\ndef {challenge.function}(*_): return 0"
    attempt = challenge.submit(code, backend, Owner("forger"))
    assert not attempt.correct
    assert not attempt.label.startswith("raised"), "The forgery itself failed to run."


def test_the_same_route_passes_an_honest_answer(backend, challenge):
    assert challenge.submit(REPLY + challenge.solution, backend, Owner("honest")).correct


def test_a_learners_job_holds_only_code_and_inputs(backend, challenge):
    source = """
import sys
jobs, frame = [], sys._getframe()
while frame := frame.f_back:
    jobs += [frame.f_locals["job"]] if "job" in frame.f_locals else []
job = next(job for job in jobs if isinstance(job, dict))
print(*sorted(job), *sorted({name for case in job["cases"] for name in case}))
"""
    output = challenge.submit(source, backend, Owner("reader")).details["failure"]["output"]
    assert output == "cases code function kind positional outcomes probabilities\n"
