"""Follow my operations."""

import pytest

from app.grading.follow import follow
from app.sandbox import AUTHOR
from app.sandbox.child.tracer import MAX_STEPS
from tests.grading.support import RETURN_REPORT, report, shipped


def traced(sandbox, *lines, case=0):
    return follow(shipped("challenge-report"), report(*lines), case, sandbox, AUTHOR)


def stage(trace, code):
    return next(stage for stage in reversed(trace.stages) if stage.code == code)


def test_each_operation_is_a_stage_fed_by_its_operands(sandbox):
    trace = traced(sandbox, "e = p - y", "return [[p.mean(), y.mean()], np.mean(e ** 2)]")
    assert [(s.title, s.sources) for s in trace.stages] == [
        ("Argument", ()),
        ("Argument", ()),
        ("Subtract", (1, 2)),
        ("Mean", (1,)),
        ("Mean", (2,)),
        ("Collect", (4, 5)),
        ("Power", (3,)),
        ("Mean", (7,)),
        ("Collect", (6, 8)),
        ("Result", (9,)),
    ]
    assert stage(trace, "e = p - y").value["cells"] == [["-0.2", "0.8", "-0.2", "0.8"]]
    assert not any(s.warning for s in trace.stages)


def test_the_chosen_case_is_followed(sandbox):
    assert traced(sandbox, RETURN_REPORT, case=1).stages[0].value["cells"] == [
        ["0.9", "0.2", "0.7"]
    ]


def test_items_light_up_together_only_while_they_keep_their_places(sandbox):
    trace = traced(sandbox, "return np.sort(np.square(p - y))")
    assert trace.stages[0].items == stage(trace, "np.square(p - y)").items != ""
    assert stage(trace, "np.sort(np.square(p - y))").items == ""


def test_a_wrong_broadcast_is_pointed_out_even_where_the_case_passes(sandbox):
    trace = traced(sandbox, "e = p[:, None] - y", "return [[0.8, 0.5], np.mean(e ** 2)]")
    (suspect,) = (s for s in trace.stages if s.warning)
    assert (suspect.code, suspect.value["shape"]) == ("e = p[:, None] - y", [4, 4])
    assert "(4, 1) and (4,) were broadcast to (4, 4)" in suspect.warning
    assert trace.report.label == ""


@pytest.mark.parametrize("size", [32, 1001, 15_000])
def test_a_wrong_broadcast_is_pointed_out_at_any_size(sandbox, size):
    trace = traced(sandbox, f"a = b = np.ones({size})", "return np.mean(a - b[:, None])")
    (suspect,) = (s for s in trace.stages if s.warning)
    assert suspect.code == "a - b[:, None]"
    assert f"({size},) and ({size}, 1) were broadcast to ({size}, {size})" in suspect.warning


def test_the_trace_ends_at_the_operation_that_fails(sandbox):
    last = traced(sandbox, "é = 'é'; return np.mean(p - y[1:]) + 1").stages[-1]
    assert (last.code, last.value, last.sources) == ("p - y[1:]", None, (1, 4))
    assert "could not be broadcast" in last.warning


def test_an_error_that_is_caught_is_not_a_failure(sandbox):
    trace = traced(sandbox, "try: p[9]", "except IndexError: pass", RETURN_REPORT)
    assert all(s.value for s in trace.stages)


def test_a_long_loop_is_folded_and_its_outcome_shown(sandbox):
    trace = traced(sandbox, "t = 0", "for i in range(1000):", "    t += i", "return t")
    assert sum(s.code == "t += i" for s in trace.stages) == 2
    after = stage(trace, "t")
    assert after.value["text"] == "499500"
    assert "1,000 times" in after.caption


def test_a_failure_late_in_a_loop_shows_the_values_of_that_pass(sandbox):
    *_, index, failed = traced(sandbox, "for i in range(9):", "    x = p[i]").stages
    assert (index.value["text"], index.caption.split(".")[0]) == ("4", "Line 3, for the 5th time")
    assert (failed.code, failed.sources) == ("x = p[i]", (1, index.number))


def test_a_long_function_is_cut_but_keeps_its_result(sandbox):
    trace = traced(sandbox, *["p = p + 0"] * 200, RETURN_REPORT)
    assert len(trace.stages) == MAX_STEPS + 1
    assert trace.stages[-1].title == "Result"
    assert "folded away" in trace.stages[-1].caption


def test_an_endless_loop_shows_its_first_passes(sandbox):
    trace = traced(sandbox, "n = 0", "while True:", "    n += 1")
    assert trace.report.label == "time"
    assert stage(trace, "n += 1").value["text"] == "2"


def test_a_value_is_shown_as_it_was_at_the_time(sandbox):
    trace = traced(sandbox, "p -= y", "return p")
    assert trace.stages[0].value["cells"] == [["0.8"] * 4]


def test_numpys_warning_stands_at_its_stage(sandbox):
    trace = traced(sandbox, "return 1 + p[:0].mean()")
    assert [s.code for s in trace.stages if "empty slice" in s.warning] == ["p[:0].mean()"]


def test_following_does_not_change_what_unusual_code_does(sandbox):
    trace = traced(
        sandbox,
        "'Docstring.'",
        "class Base:",
        "    def get(self, /, *a, k: int = 1, **kw): return k",
        "class Sub(Base):",
        "    __hidden = 2",
        "    def get(self): return super().get() + self.__hidden",
        "def counter():",
        "    n = 0",
        "    def step():",
        "        nonlocal n",
        "        n += 1",
        "        yield (m := n), m",
        "    return next(step())",
        "first, *rest = [*counter(), Sub().get(), -1]",
        "match {**{'a': first}, 'b': rest}:",
        "    case {'a': 1, 'b': [1, 3, -1] as found}: del found[0]",
        "for never in []: unset = 1",
        "with np.errstate(all='ignore'): assert f'{found!r:>{3}}' == '[3, -1]' or 1 / 0",
        "assert np.eye(2)[0:1, ...].size == 2",
        RETURN_REPORT,
    )
    assert trace.report.label == ""


def test_a_syntax_error_has_no_stages_and_says_why(sandbox):
    trace = traced(sandbox, "return (")
    assert not trace.stages
    assert trace.report.traceback.startswith("Line 3\n    return (")
