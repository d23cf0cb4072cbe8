"""A pass has to be earned, and whatever a child sends is only data."""

import ast
import json
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.blocks.base import Attempt
from app.grading import grade
from app.grading.answer_key import DRAWS, answer_key
from app.grading.follow import follow
from app.sandbox import AUTHOR, Outcome, Owner
from tests.grading.support import LEARNER, Relay, challenge, failure, failure_in_this_process


def test_a_learners_child_gets_no_expected_value_or_solution(sandbox):
    block = challenge(solution="def spread(xs):\n    return 8675309  # MARKER")
    jobs = []
    relay = Relay(sandbox, lambda job: jobs.append(job) or Outcome([]))
    grade.submit(block, "pass", relay, LEARNER)
    grade.run(block, "pass", relay, LEARNER)
    follow(block, "pass", 0, relay, LEARNER)
    assert len(jobs) == 3
    assert "8675309" not in json.dumps(jobs)
    assert "MARKER" not in json.dumps(jobs)


def test_memorising_every_shown_answer_never_passes(sandbox):
    block = challenge(
        solution="def spread(xs): return int(xs.sum())",
        cases=[{"given": "xs = [1, 2]"}, {"given": "xs = rng.integers(0, 1000, 3)"}],
    )

    known = {}
    for _ in range(DRAWS + 2):
        code = f"def spread(xs): return {known!r}.get(str(xs.tolist()), 0)"
        found = failure_in_this_process(block, code, sandbox)
        if found.given:
            known[found.given[0][1]] = ast.literal_eval(found.expected)
    assert (len(known), found.label, found.given) == (1 + DRAWS // 2, "withheld", ())


def test_guessing_does_not_reveal_the_held_out_draws_of_a_yes_or_no_question(sandbox):
    block = challenge(solution="def spread(xs): return xs[0] > xs[1]")
    trials = answer_key(block, sandbox).trials
    known = {trial.given[0][1]: trial.expected for trial in trials if not trial.held_out}
    for guess in (True, False):
        code = f"def spread(xs): return {known!r}.get(str(xs.tolist()), {guess})"
        assert failure_in_this_process(block, code, sandbox).label == "withheld"


def test_code_that_fails_one_draw_fails_it_for_everyone_every_time(sandbox):
    block = challenge()
    last = answer_key(block, sandbox).trials[-1]
    code = f"def spread(xs):\n    r = xs.max() - xs.min()\n    return r * (r != {last.expected})"
    first = block.submit(code, sandbox, LEARNER)
    assert first.details["failure"]["given"] == last.given
    assert block.submit(f"{code}  # Again.", sandbox, Owner("another")).details == first.details
    assert block.regrade(first, sandbox) == first


def test_code_that_draws_random_numbers_gets_the_same_result_every_time(sandbox):
    code = (
        "import random, numpy as np\n"
        "def spread(xs):\n"
        "    own = np.random.default_rng(), np.random.RandomState(), random.Random()\n"
        "    drawn = [source.random() for source in (random, np.random, *own)]\n"
        "    random.seed(), np.random.seed()\n"
        "    return sum(drawn) + random.random() + np.random.random()"
    )
    assert failure(challenge(), code, sandbox).label == "value"
    assert failure(challenge(), code, sandbox).got == failure(challenge(), code, sandbox).got


def test_an_attempt_that_passed_on_a_lucky_seed_is_regraded_on_the_common_cases(sandbox):
    block = challenge()
    code = "def spread(xs): return xs.max() - xs.min() * (xs.min() > 0.02 or len(xs) < 5)"
    lucky = Attempt(code, True, "", {"seed": 7, "version": block.version, "cases": 17})
    assert block.regrade(lucky, sandbox) == block.submit(code, sandbox, LEARNER)
    assert not block.regrade(lucky, sandbox).correct


def test_a_draw_that_failed_an_attempt_with_its_own_seed_is_always_tried_again(sandbox):
    text = "xs = rng.integers(0, 10**6, 2)"
    block = challenge(cases=[{"given": "xs = [1, 2]"}, {"given": text}])
    rng = np.random.default_rng(zlib.crc32(text.encode()))
    rare = [rng.integers(0, 10**6, 2).tolist() for _ in range(300)][-1]
    code = f"def spread(xs): return (xs.max() - xs.min()) * (xs.tolist() != {rare})"
    assert block.submit(code, sandbox, LEARNER).correct
    stored = Attempt(code, False, "value", {"seed": 7, "failure": {"given": [["xs", str(rare)]]}})

    regraded = block.regrade(stored, sandbox)
    assert regraded.details["failure"]["given"] == (("xs", str(rare)),)
    assert block.regrade(regraded, sandbox) == regraded
    in_between = block.submit("def spread(xs): return 0", sandbox, LEARNER, stored)
    assert not block.submit(code, sandbox, LEARNER, in_between).correct
    assert block.submit(block.solution, sandbox, LEARNER, in_between).correct
    assert challenge().regrade(stored, sandbox).correct, "The author has removed that case."


def test_a_challenge_keeps_the_version_that_stored_attempts_name():
    assert challenge().version == "a8d67e540ec58746"


def test_a_corrected_solution_regrades(sandbox):
    faulty = challenge(solution="def spread(xs): return xs.max()")
    attempt = faulty.submit(challenge().solution, sandbox, AUTHOR)
    assert not attempt.correct
    assert challenge().regrade(attempt, sandbox).correct


@pytest.mark.parametrize(
    "body",
    [
        'print(\'{"output": "", "error": null, "value": 2.5, "passed": true}\\ndone\')',
        "return type('Yes', (), {'__eq__': lambda a, b: True, '__float__': lambda a: 2.5})()",
        "import sys; sys.modules['os']._exit(0)",
    ],
)
def test_a_pass_cannot_be_claimed(sandbox, body):
    assert failure(challenge(), f"def spread(xs):\n    {body}", sandbox) is not None


LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=4)
    | st.sampled_from(
        ["<f8", "|b1", "tuple", "set", "dict", "strings", "float", "opaque", "00" * 8]
    )
)
KEYS = st.sampled_from(["is", "items", "text", "shape", "hex", "output", "error", "step"])
JSON = st.recursive(
    LEAVES, lambda c: st.lists(c, max_size=3) | st.dictionaries(KEYS, c), max_leaves=8
)
VALUES = JSON | st.fixed_dictionaries(
    dict.fromkeys(["is", "text", "hex"], LEAVES) | {"items": JSON, "shape": JSON}
)
WORDS = st.text(st.characters(), max_size=4) | st.sampled_from(
    ["NameError", "SyntaxError", "failure"]
)
COUNTS = st.integers(-1, 3)
ERRORS = st.fixed_dictionaries(
    dict.fromkeys(["type", "message", "name", "nearest"], WORDS)
    | {"kinds": st.lists(WORDS), "frames": st.lists(st.tuples(COUNTS, WORDS)), "column": COUNTS}
)
STEPS = st.fixed_dictionaries(
    dict.fromkeys(["kind", "title", "code", "warning"], WORDS)
    | dict.fromkeys(["line", "count", "folded"], COUNTS)
    | {"value": VALUES, "sources": st.lists(COUNTS)}
)
MESSAGES = (
    JSON
    | st.fixed_dictionaries({"output": WORDS, "value": VALUES, "error": st.none() | ERRORS | JSON})
    | st.fixed_dictionaries({"step": STEPS})
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(messages=st.lists(MESSAGES, max_size=4), stopped=st.sampled_from([None, "time"]))
def test_any_reply_gives_feedback_that_can_be_stored(sandbox, messages, stopped):
    block = challenge(mistakes=[{"change": " - ", "to": " + ", "message": "Subtract."}])
    relay = Relay(sandbox, lambda job: Outcome([{"output": ""}, *messages], stopped))
    attempt = block.submit("one\ntwo", relay, LEARNER)
    assert not attempt.correct
    stored = json.dumps(attempt.details, ensure_ascii=False, allow_nan=False).encode()
    assert b"\\u0000" not in stored
    assert grade.run(block, "one", relay, LEARNER)[1]
    assert follow(block, "one", 0, relay, LEARNER).report.case
