"""Wrong code fails, and the feedback names the cause."""

import pytest

from app.grading import grade
from app.sandbox import AUTHOR
from tests.grading.support import RETURN_REPORT, challenge, failure, report, shipped

WRONG_RESULTS = [
    ("print([[p.mean(), y.mean()], 0.34])", "printed", "Use `return`"),
    ("pass", "none", "returned `None`"),
    ("return [[p.mean(), None], 0.34]", "none", "Item `[0][1]` of your result is `None`"),
    ("return [[0.8, 0.5], np.nan]", "nan", "Item `[1]` of your result is NaN"),
    ("return '[[0.8, 0.5], 0.34]'", "type", "is text"),
    ("return [[0.8, 0.5], '0.34']", "type", "should be a single number"),
    ("return [0.8, 0.5, 0.34]", "shape", "its length is 3, but should be 2"),
    ("return [[0.8, 0.5], [0.34]]", "shape", "a list of 1 item, not a single number"),
    ("return 0.34", "shape", "wrong shape"),
    ("return np.zeros((4, 4))", "shape", "an array of shape `(4, 4)`"),
    ("return np.zeros((2000, 2000))", "type", "a large array of shape (2000, 2000)"),
    ("return (x for x in p)", "type", "generator"),
    ("return [[p.mean, 0.5], 0.34]", "type", "Add its brackets"),
    ("x = []; x.append(x); return x", "type", "a very large list"),
    ("return [[0.8, 0.5], 10 ** 5000]", "type", "a very large list"),
    ("return [[0.8, 0.5], 10 ** 500]", "value", "should be `0.34`"),
    ("return [[0.8, 0.5], 0.340001]", "value", "is `0.340001`, but it should be `0.34`"),
    ("return [[p.mean(), y.mean().round(2)], np.mean((p - y) ** 2)]", "value", "rounding"),
    ("return [[...,  ...], ...]", "unfinished", "three dots"),
]
ERRORS = [
    ("n = input('How many?')", "`input()` waits"),
    ("import sys; sys.stdin.read()", "`input()` waits"),
    ("exit()", "`exit()` ends"),
    ("import sys; sys.exit(0)", "`exit()` ends"),
    ("return calibration_report(p, y)", "recursion"),
    ("return np.ones(10 ** 8).sum()", "memory"),
    ("while True: print('again' * 20)", "printed so much"),
    ("import pandas", "no module `pandas` here. You can import: numpy,"),
    ("import os", "no module `os` here"),
    ("return lenn(p)", "Did you mean `len`?"),
    ("return mean(p)", "Did you mean `np.mean`?"),
    ("return p[:0].max()", "no items at all"),
    ("raise NotImplementedError", "your own code"),
    ("return math.sqrt(2)", "Put `import math` at the top"),
    ("return np.meen(p)", "Did you mean `mean`?"),
    ("return p[len(p)]", "past the end"),
    ("return p - y[1:]", "shapes `(4,)` and `(3,)`"),
    ("return 1 if p > 0.5 else 0", "a whole array"),
    ("return (p - y) ^ 2", "`^` is not a power"),
    ("y -= p", "in place"),
    ("return np.array([[p.mean(), y.mean()], 0.34])", "use a plain list"),
    ("return 1 / 0", "divides by zero"),
    ("return np.linalg.inv(np.zeros((2, 2)))", "the error `LinAlgError`"),
    ("from numpy import nothing", "the error `ImportError`"),
    ("return p.mean(", "brackets do not pair up"),
    ("for x in p", "needs a colon"),
    ("return “0.34”", "type it again"),
]


@pytest.fixture
def block():
    return shipped("challenge-report")


@pytest.mark.parametrize(("line", "label", "words"), WRONG_RESULTS)
def test_a_wrong_result_is_named(sandbox, block, line, label, words):
    found = failure(block, report(line), sandbox)
    assert found.label == label
    assert words in found.message


@pytest.mark.parametrize(("line", "words"), ERRORS)
def test_an_error_is_explained_with_only_the_learners_line(sandbox, block, line, words):
    found = failure(block, report(line), sandbox)
    assert words in found.message
    places = [text for text in found.traceback.splitlines() if text.startswith("Line ")]
    assert places in (["Line 3"], ["Line 3, in calibration_report"])
    assert f"    {line}" in found.traceback
    assert ".py" not in found.traceback


def test_a_traceback_leads_through_helpers(sandbox, block):
    code = report("return helper(p)") + "def helper(p):\n    return np.reshape(p, 7)\n"
    lines = failure(block, code, sandbox).traceback.splitlines()
    assert lines[0:4:2] == ["Line 3, in calibration_report", "Line 5, in helper"]


def test_bad_indentation_is_named(sandbox, block):
    assert "indentation" in failure(block, report("x = 1", "  return x"), sandbox).message


def test_a_misspelt_function_is_named(sandbox, block):
    found = failure(block, "def calibraton_report(p, y):\n    return 1", sandbox)
    assert "no function called `calibration_report`. You have `calibraton_report`" in found.message


def test_a_changed_signature_is_named(sandbox, block):
    assert "`def` line" in failure(block, "def calibration_report(p): pass", sandbox).message


@pytest.mark.parametrize("line", ["while True: pass", "import time; time.sleep(600)"])
def test_a_long_run_is_stopped_at_its_case_with_what_it_printed(sandbox, block, line):
    code = report("if len(p) == 1:", "    print('stuck')", f"    {line}", RETURN_REPORT)
    found = failure(block, code, sandbox)
    assert (found.label, found.case, found.output) == ("time", "A single sensor", "stuck\n")


def test_float_noise_passes(sandbox):
    block = challenge(solution="def spread(xs): return 0.34", starter="pass")
    assert failure(block, "def spread(xs): return 0.3400000000000001", sandbox) is None


def test_a_changed_argument_is_shown_as_it_was_given(sandbox, block):
    found = failure(block, report("p -= y", RETURN_REPORT), sandbox)
    assert found.given[0] == ("probabilities", "[0.8, 0.8, 0.8, 0.8]")
    assert found.expected == "[[0.8, 0.5], 0.34]"


def test_inputs_are_shown_to_the_last_digit(sandbox):
    block = shipped("challenge-ids")
    code = block.solution.replace("(edges, scores,", "(edges, scores + 1e-12,")
    assert (
        "0.49999999999999994, 0.5, 0.5000000000000001" in failure(block, code, sandbox).given[0][1]
    )


def test_submit_shows_only_the_first_failing_case_and_its_output(sandbox, block):
    code = "print('loading')\n" + report("print(len(p))", "if len(p) < 3: return 0", RETURN_REPORT)
    found = failure(block, code, sandbox)
    assert (found.case, found.output) == ("A single sensor", "1\n")


def test_run_shows_each_visible_case_with_its_own_output(sandbox, block):
    code = report("print(len(p))", RETURN_REPORT) + "if __name__ == '__main__': print('top')"
    loading, reports = grade.run(block, code, sandbox, AUTHOR)
    assert loading.output == "top\n"
    assert [(r.label, r.output) for r in reports] == [("", "4\n"), ("", "3\n")]


def test_a_warning_names_the_learners_line(sandbox, block):
    output = failure(block, report("return np.mean(p[:0])"), sandbox).output
    assert output.startswith("Line 3: RuntimeWarning: Mean of empty slice")


@pytest.mark.parametrize(
    ("id", "code", "name"),
    [
        (
            "challenge-report",
            report("return (p.mean(), y.mean()), sum((a - b) ** 2 for a, b in zip(p, y))"),
            "Sum in place of mean",
        ),
        (
            "challenge-report",
            report("return [[p.mean(), y.mean()], np.where(y, 1 - p, p).mean()]"),
            "Absolute error",
        ),
        (
            "challenge-report",
            report("return [[p.mean(), y.mean()], ((p - y.reshape(-1, 1)) ** 2).mean()]"),
            "Every probability against every outcome",
        ),
        (
            "challenge-bins",
            """
            def reliability_table(p, y, edges):
                masks = [(a <= p) & (p < b) for a, b in zip(edges, edges[1:])]
                return list(zip(*[(m.sum(), p[m].mean(), y[m].mean()) for m in masks]))
            """,
            "1.0 dropped",
        ),
        (
            "challenge-ids",
            "import numpy as np\ndef probability_bins(s, e): return np.digitize(s, e) - 1",
            "1.0 not capped",
        ),
        (
            "challenge-ids",
            "import numpy as np\ndef probability_bins(s, e): return np.digitize(s, e[1:-1])",
            "Scores out of range accepted",
        ),
    ],
)
def test_a_known_mistake_is_recognised_however_it_is_written(sandbox, id, code, name):
    block = shipped(id)
    assert block.describe_label(failure(block, code, sandbox).label) == name


def test_a_chance_likeness_to_a_mistake_is_not_taken_for_it(sandbox, block):
    found = failure(block, report("return [[p.mean(), y.mean()], 1.36]"), sandbox)
    assert found.label == "value"


def test_the_wrong_exception_fails_a_case_that_expects_one(sandbox):
    block = shipped("challenge-ids")
    found = failure(block, block.solution.replace("ValueError", "TypeError"), sandbox)
    assert (found.expected, found.got) == ("raises ValueError", "raises TypeError")


def test_refusing_a_valid_input_is_named(sandbox):
    block = shipped("challenge-ids")
    found = failure(block, block.solution.replace("scores <= 1", "scores < 1"), sandbox)
    assert "refused this input, but it is valid" in found.message


def test_an_arrays_method_on_a_list_is_named(sandbox):
    code = "def calibration_report(p, y): return list(p).mean()"
    attempt = shipped("challenge-report").submit(code, sandbox, AUTHOR)
    assert "this is a list" in attempt.details["failure"]["message"]


def test_numpys_own_complaint_is_no_refusal_of_bad_input(sandbox):
    code = "def probability_bins(s, e):\n    if s > 1: raise ValueError"
    _, reports = grade.run(shipped("challenge-ids"), code, sandbox, AUTHOR)
    assert all(report.label for report in reports)
