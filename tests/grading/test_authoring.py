"""What an author can ask for, and what `check` proves."""

import pytest
from pydantic import ValidationError

from app.blocks.example import Example
from app.grading.answer_key import DRAWS, MIN_DRAWS, answer_key
from app.sandbox import AUTHOR, SandboxError
from tests.grading.support import (
    SPREAD,
    challenge,
    every_shipped_challenge,
    failure,
    failure_in_this_process,
    shipped,
)

VISIBLE = SPREAD["cases"][0]
PLUS = {"change": " - ", "to": " + ", "message": "Subtract."}


@pytest.mark.parametrize("id", every_shipped_challenge())
def test_a_shipped_challenge_is_sound(sandbox, id):
    assert list(shipped(id).check(sandbox)) == []


@pytest.mark.parametrize("id", ["challenge-report", "challenge-bins", "challenge-ids"])
def test_a_lessons_challenge_is_well_furnished(id):
    assert len(shipped(id).mistakes) >= 4
    assert len(shipped(id).hints) >= 3


@pytest.mark.parametrize(
    ("changes", "where", "words"),
    [
        ({"function": "range_of"}, ("function",), "no “def range_of"),
        ({"solution": "def spread(xs)\n  pass"}, ("solution",), "cannot read this line"),
        ({"solution": "x = " + "-" * 19_000 + "1"}, ("solution",), "nested too deeply"),
        ({"starter": "#" * 20_001}, ("starter",), "at most 20,000 characters"),
        ({"cases": [{**VISIBLE, "hidden": True}]}, ("cases",), "neither hidden nor random"),
        ({"cases": [{**VISIBLE, "raises": "ValueErorr"}]}, ("cases", 0, "raises"), "ValueError"),
        ({"mistakes": [{**PLUS, "change": "sum"}]}, ("mistakes", 0, "change"), "does not contain"),
        ({"mistakes": [{**PLUS, "code": "1"}]}, ("mistakes", 0), "either “code”"),
    ],
)
def test_a_malformed_challenge_is_refused_at_its_field(changes, where, words):
    with pytest.raises(ValidationError) as raised:
        challenge(**changes)
    assert any(e["loc"] == where and words in e["msg"] for e in raised.value.errors())


@pytest.mark.parametrize(
    ("changes", "where", "words"),
    [
        ({"starter": SPREAD["solution"]}, ("starter",), "already passes"),
        ({"solution": "import scipy\n" + SPREAD["solution"]}, ("solution",), "scipy"),
        ({"solution": "def spread(xs): print(xs)", "cases": [VISIBLE]}, ("solution",), "None"),
        ({"solution": "def spread(xs): return np.ptp(xs)"}, ("solution",), "import numpy as np"),
        ({"solution": "def spread(xs): return len", "cases": [VISIBLE]}, ("cases", 0), "cannot be"),
        (
            {"solution": "import random\ndef spread(xs): return random.random()"},
            ("solution",),
            "same answer",
        ),
        ({"cases": [VISIBLE, {"given": "xs = []"}]}, ("solution",), "given xs = []"),
        ({"cases": [VISIBLE, {"given": "ys = [1]"}]}, ("cases", 1), "parameters by name: xs"),
        ({"cases": [VISIBLE, {"given": "xs = [nan]"}]}, ("cases", 1, "given"), "'nan'"),
        ({"cases": [{"given": "xs = np.ones(10**5)"}]}, ("cases", 0, "given"), "20,000 items"),
        ({"cases": [{**VISIBLE, "raises": "KeyError"}]}, ("cases", 0, "raises"), "does not raise"),
        ({"mistakes": [{**PLUS, "to": " + -"}]}, ("mistakes", 0), "mistake passes"),
        ({"mistakes": [{**PLUS, "to": " +* "}]}, ("mistakes", 0, "to"), "SyntaxError"),
        ({"mistakes": [PLUS, {**PLUS, "to": " - -"}]}, ("mistakes", 1), "just like mistake 1"),
        (
            {
                "mistakes": [
                    {"code": "import sys; sys.modules['os']._exit(0)", "message": "No."},
                    PLUS,
                ]
            },
            ("mistakes", 0),
            "does not finish",
        ),
    ],
)
def test_check_finds_what_only_running_can_show(sandbox, changes, where, words):
    (problem,) = challenge(**changes).check(sandbox)
    assert problem.where == where
    assert words in problem.message


def test_a_broken_challenge_spends_no_attempt_and_keeps_its_solution_secret(sandbox):
    with pytest.raises(SandboxError, match="error of its own") as raised:
        challenge(solution="def spread(xs): return MARKER").submit("pass", sandbox, AUTHOR)
    assert "MARKER" not in str(raised.value)


def test_a_tolerance_widens_the_challenge_and_a_case_can_narrow_it(sandbox):
    rough = "def spread(xs): return xs.max() - xs.min() + 0.004"
    assert failure(challenge(tolerance="0.005"), rough, sandbox) is None
    strict = challenge(tolerance="0.005", cases=[{**VISIBLE, "tolerance": "1e-3"}])
    assert failure(strict, rough, sandbox).label == "value"


@pytest.mark.parametrize(
    ("solution", "answer", "right"),
    [
        ("xs.sum() * 1.602e-19", "0", False),
        ("xs.sum() * 1.602e-19", "xs.sum() * 1.6e-19", False),
        ("xs.sum() * 1.602e-19", "(xs * 1.602e-19).sum()", True),
        ("len(xs), {'j': xs * 1e-34}", "len(xs), {'j': xs * 0}", False),
        ("(xs - xs.mean()) * 1e-19", "xs * 1e-19 - (xs * 1e-19).mean()", True),
        ("(xs - xs.mean()).sum(), xs.std()", "0, xs.std()", True),
        ("xs * 0", "xs * 1e-17", True),
        ("(xs - xs.mean()).sum()", "sum(xs[::-1] - xs.mean())", True),
        ("((xs / 3 * 3 - xs) ** 2).mean()", "((xs / 7 * 7 - xs) ** 2).mean()", True),
    ],
)
def test_the_default_tolerance_shrinks_with_the_results(sandbox, solution, answer, right):
    block = challenge(solution=f"def spread(xs): return {solution}")
    found = failure_in_this_process(block, f"def spread(xs): return {answer}", sandbox)
    assert (found is None) == right


def test_a_tolerance_that_is_given_does_not_shrink(sandbox):
    tiny, zero = "def spread(xs): return xs.sum() * 1e-19", "def spread(xs): return 0"
    assert failure_in_this_process(challenge(solution=tiny), zero, sandbox)
    assert not failure_in_this_process(challenge(solution=tiny, tolerance="1e-9"), zero, sandbox)


def test_a_random_case_may_be_as_large_as_any_argument(sandbox):
    block = challenge(
        solution="def spread(xs): return xs - xs.mean()",
        cases=[VISIBLE, {"given": "xs = rng.normal(size=19_999)"}],
        mistakes=[PLUS],
    )
    assert list(block.check(sandbox)) == []
    assert len(answer_key(block, sandbox).trials) == 1 + MIN_DRAWS
    as_a_list = "def spread(xs): return (xs - sum(xs.tolist()) / len(xs)).tolist()"
    assert failure(block, as_a_list, sandbox) is None
    one_wrong = "def spread(xs): r = xs - xs.mean(); r[12345:12346] += 1e-4; return r"
    assert "Item `[12345]`" in failure_in_this_process(block, one_wrong, sandbox).message


def test_cases_that_are_too_large_together_are_told_the_limit(sandbox):
    large = "xs = ys = zs = rng.random(19_000)"
    block = challenge(
        solution="def spread(xs, ys=0, zs=0): return 1",
        cases=[VISIBLE, *({"given": f"{large}  # {n}"} for n in range(3))],
    )
    (problem,) = block.check(sandbox)
    assert problem.where == ("cases",)
    assert "more than 30 MB in all" in problem.message


def test_small_random_cases_share_the_draws(sandbox):
    cases = [VISIBLE, {"given": "xs = rng.random(2)"}, {"given": "xs = rng.random(3)"}]
    assert len(answer_key(challenge(cases=cases), sandbox).trials) == 1 + DRAWS


def test_a_challenge_need_not_be_about_numbers(sandbox):
    block = challenge(
        function="tally",
        arrays="false",
        solution="def tally(words, sizes, lower=False, *, skip=''):\n"
        "    sizes.append(0)\n"
        "    return {w: words.count(w) for w in words if w != skip}, lower",
        cases=[{"given": "words = ['a', 'b', 'a']; sizes = [1]; skip = 'b'"}],
    )
    code = """
        from collections import Counter
        def tally(w, s, lower=False, skip=None):
            return Counter(x for x in w if x != skip), type(s) is not list
    """
    assert failure(block, code, sandbox) is None


@pytest.mark.parametrize(
    ("code", "prints", "words"),
    [
        ("print(1)\nprint(2)", "1 \n2\n\n", []),
        ("print(1)\nprint(2)", "1\n3", ["On line 2 the code prints “2”, but this says “3”"]),
        ("print(1)", "1\n2", ["prints nothing, but this says “2”"]),
        ("x = 1\nprint(y)", None, ["NameError: name 'y' is not defined"]),
    ],
)
def test_check_proves_what_an_example_prints(sandbox, code, prints, words):
    problems = list(Example(id="e", code=code, prints=prints).check(sandbox))
    assert len(problems) == len(words)
    assert all(word in problem.message for word, problem in zip(words, problems, strict=True))


def test_a_case_that_uses_other_randomness_is_the_same_on_every_server(sandbox):
    cases = [{"given": "import random\nxs = [random.random(), np.random.rand()]"}]
    one, other = (answer_key(challenge(cases=cases, starter=s), sandbox) for s in ("1", "2"))
    assert one.sample[0].inputs == other.sample[0].inputs


def test_help_is_described_for_instructors():
    block = challenge()
    assert block.describe_help({}) == ""
    assert block.describe_help({"hints": 1, "solution": "earned"}) == "1 hint"
    assert "before passing" in block.describe_help({"hints": 3, "solution": "early"})
