"""Each kind of job, and each way of being stopped."""

from dataclasses import replace

import pytest

from app.grading.follow import follow
from app.grading.grade import run_script
from app.sandbox import AUTHOR, SandboxError
from tests.grading.support import challenge, failure, report, shipped
from tests.grading.test_right_answers import REPORTS
from tests.sandbox.backends import started


def test_a_shipped_challenge_checks(sandbox):
    assert list(shipped("challenge-report").check(sandbox)) == []


def test_whole_numbers_arrive_fit_for_indexing(sandbox):
    assert failure(shipped("challenge-report"), REPORTS["bincount"], sandbox) is None


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("return calibration_report(p, y)", "raised-RecursionError"),
        ("return np.ones(10 ** 8)", "memory"),
        ("while True: print('again' * 20)", "output"),
        ("while True: pass", "time"),
    ],
)
def test_a_runaway_is_stopped_with_the_reason(sandbox, line, label):
    assert failure(shipped("challenge-report"), report(line), sandbox).label == label


def test_a_trace_finds_the_operation_that_fails(sandbox):
    trace = follow(shipped("challenge-report"), report("return sum(p - y[1:])"), 0, sandbox, AUTHOR)
    assert [stage.code for stage in trace.stages] == ["p", "y", "y[1:]", "p - y[1:]"]


def test_a_script_prints_and_may_use_modules_that_import_others(sandbox):
    code = "from datetime import datetime\nprint(datetime.strptime('2020', '%Y').year)"
    assert run_script(code, sandbox, AUTHOR).output == "2020\n"


def test_numpy_can_be_imported_with_a_star(sandbox):
    code = "from numpy import *\ndef spread(xs):\n    return ptp(xs)"
    assert failure(challenge(), code, sandbox) is None


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        ("return (sum(n * n for n in s.tolist()) / len(s)) ** 0.5", True),
        ("return np.sqrt(np.dot(list(s), list(s)) / len(s))", True),
        ("return np.sqrt(np.mean(s.astype(np.int32) ** 2))", False),
    ],
)
def test_whole_numbers_have_64_bits_in_cases_solutions_and_answers(sandbox, body, passes):
    block = challenge(
        function="rms",
        starter="def rms(s):\n    pass\n",
        solution="import numpy as np\ndef rms(s):\n    return np.sqrt(np.mean(s ** 2))\n",
        cases=[{"given": "s = [70000, 70000]"}, {"given": "s = np.arange(1, 4) * 10**9 // 7"}],
    )
    code = f"import numpy as np\ndef rms(s):\n    {body}"
    assert (failure(block, code, sandbox) is None) is passes


def test_code_that_wasm_cannot_grade_gets_no_attempt_and_does_not_stop_a_regrade():
    block, wasm = challenge(), started("wasm")
    code = "def spread(xs):\n    return len(range(2**40))"
    with pytest.raises(SandboxError, match="may be right"):
        block.submit(code, wasm, AUTHOR)
    earlier = replace(block.submit(block.solution, wasm, AUTHOR), answer=code)
    assert block.regrade(earlier, wasm) is None
