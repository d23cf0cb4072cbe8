import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.expressions.display import format_value
from app.expressions.evaluate import Source, evaluate, trace
from app.expressions.limits import ExpressionError
from app.expressions.operations import all_operations
from app.expressions.parse import parse

REPORT = "[[mean(p), mean(y)], mean(square(p - y))]"
SENSORS = {"p": np.full(4, 0.8), "y": np.array([1.0, 0, 1, 0])}
VALUES = {
    "v": np.array([3.0, 1.0, 2.0]),
    "w": np.array([0.5, 2.0, 4.0]),
    "m": np.array([[2.0, 1.0, 0.0], [1.0, 3.0, 1.0], [0.0, 1.0, 4.0]]),
    "i": np.array([2, 0, 2]),
}
predictions = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0.0, 1.0])), min_size=1)


def run(source, **values):
    return evaluate(parse(source), values or VALUES)


def test_the_report_has_the_ten_stages():
    stages = trace(parse(REPORT), SENSORS).stages
    assert [(stage.title, stage.sources) for stage in stages] == [
        ("p", ()),
        ("Mean", (1,)),
        ("y", ()),
        ("Mean", (3,)),
        ("Collect", (2, 4)),
        ("Subtract", (1, 3)),
        ("Square", (6,)),
        ("Mean", (7,)),
        ("Collect", (5, 8)),
        ("Result", (9,)),
    ]
    assert stages[5].value["cells"] == [["-0.2", "0.8", "-0.2", "0.8"]]
    assert stages[7].code == "np.mean(np.square(p - y))"
    assert format_value(run(REPORT, **SENSORS)) == "[[0.8, 0.5], 0.34]"


@given(predictions)
def test_the_report_agrees_with_numpy(rows):
    p, y = np.array(rows).T
    pair, score = trace(parse(REPORT), {"p": p, "y": y}).value
    assert [*pair, score] == [p.mean(), y.mean(), np.square(p - y).mean()]


@given(predictions, st.integers(1, 20))
def test_capped_ids_count_as_histogram_does(rows, bins):
    p, edges = np.array(rows)[:, 0], np.arange(bins + 1) / bins
    source = (
        "ids = minimum(searchsorted(edges, p, side='right') - 1, n - 1)\nbincount(ids, minlength=n)"
    )
    assert run(source, p=p, edges=edges, n=bins).tolist() == np.histogram(p, edges)[0].tolist()


def test_only_stages_about_the_same_items_light_up_together():
    two = {"p": np.array([0.1, 0.2]), "y": np.array([0.0, 1.0])}
    sources = dict.fromkeys(two, Source(items="Sensor"))
    stages = trace(parse(REPORT), two, sources).stages
    assert [stage.number for stage in stages if stage.items] == [1, 3, 6, 7]
    assert not trace(parse("sort(p)"), two, sources).stages[1].items


def test_a_named_line_is_shown_once_under_its_name():
    program = parse("errors = p - y\nmean(errors * errors)")
    stages = trace(program, SENSORS, captions={"errors": "Off by"}).stages
    assert (stages[2].code, stages[2].caption) == ("errors = p - y", "Off by")
    assert stages[3].sources == (3,)


def test_a_name_given_a_new_value_is_computed_anew():
    assert run("a = sum(v)\nv = v * 2\n[a, sum(v)]").tolist() == [6, 12]


SAME_IN_NUMPY = [
    *(
        f"np.{name}(v, w)"
        for name, op in all_operations().items()
        if op.usage.endswith("(a, b)") and name != "solve"
    ),
    *(
        f"np.{name}(w)"
        for name, op in all_operations().items()
        if op.usage.endswith("(a)") and op.prefix == "np."
    ),
    *(
        f"np.{name}(m, axis=1, keepdims=True)"
        for name, op in all_operations().items()
        if "keepdims" in op.usage
    ),
    "-v + w * 2 - v / w ** 2 // 1 % 3",
    "(v > 1) & ~(w == 2) | (v <= 1)",
    "np.where(v >= 2, v, np.nan)",
    "v[v != 1]",
    "v[i]",
    "v[::-1][0]",
    "m[1:, -1]",
    "m[i, i]",
    "v[:, None] - w[np.newaxis, :]",
    "m.T @ m @ v",
    "m.sum(axis=0) / m.shape[0] + m.size + len(v)",
    "np.linalg.solve(m, v) + np.linalg.inv(m)[0] * np.linalg.det(m) * np.linalg.norm(v)",
    "np.std(v, ddof=1) + np.quantile(v, 0.25) + np.round(w / 3, 2) + np.clip(v, 1.5, 2.5)",
    "np.concatenate([np.sort(v), np.argsort(v), np.cumsum(v), np.diff(v), np.repeat(v, 2)])",
    "np.column_stack([np.ones(3), np.zeros(3), np.full(3, 2), np.linspace(0, 1, 3), np.eye(3)])",
    "np.arange(6).reshape(2, 3)",
    "np.bincount(i, weights=w, minlength=4)",
    "np.digitize(v, w) + np.searchsorted(w, v, side='right')",
]


@pytest.mark.parametrize("source", SAME_IN_NUMPY)
def test_an_expression_means_what_it_means_in_numpy(source):
    np.testing.assert_array_equal(run(source), eval(source, {"np": np}, VALUES))


def test_whole_numbers_do_not_overflow():
    assert run("10 ** 30 * 2 ** -1") == 5e29


def test_draws_follow_the_seed_and_differ_from_each_other():
    program = parse("[uniform(0, 1), uniform(0, 1)]")
    first = evaluate(program, {}, 7)
    assert first[0] != first[1]
    assert first.tolist() == evaluate(program, {}, 7).tolist() != evaluate(program, {}, 8).tolist()


@pytest.mark.parametrize(
    ("source", "stage", "words"),
    [
        ("mean(1 / (v - 1))", "1 / (v - 1)", "index 1 is infinite. It comes from dividing by zero"),
        ("sum(sqrt(v - 2))", "np.sqrt(v - 2)", "NaN (not a number). A negative number"),
        ("mean(v[v > 9]) + 1", "np.mean(v[v > 9])", "too few values"),
        ("sum(exp(v * 1000))", "np.exp(v * 1000)", "too large"),
        ("mean(v + v[:2])", "v + v[:2]", "(3,) and (2,) do not fit"),
        ("m @ v[:2]", "m @ v[:2]", "(3, 3) and (2,) cannot be multiplied"),
        ("v[7]", "v[7]", "out of bounds"),
    ],
)
def test_a_nan_or_infinity_is_explained_only_at_the_stage_where_it_arises(source, stage, words):
    [warned] = [one for one in trace(parse(source), VALUES).stages if one.warning]
    assert warned.code == stage
    assert words in warned.warning


@pytest.mark.parametrize(
    "source",
    [
        "__import__('os')",
        "v.__class__",
        "v.tofile('x')",
        "np.load('x')",
        "(lambda: 1)()",
        "[x for x in v]",
        "mean(*v)",
        "mean(v, out=w)",
        "import os",
        "f'{v}'",
        "'a' * 1e9",
        "1 < v < 2",
        "mean(",
        "",
        "-" * 5000 + "v",
        "v" + "+v" * 5000,
        "1" + "0" * 400,
    ],
    ids=lambda source: source[:20],
)
def test_anything_outside_the_table_is_refused(source):
    with pytest.raises(ExpressionError):
        run(source)


@pytest.mark.parametrize(
    "source",
    [
        "zeros(1e12)",
        "ones([1e6, 1e6])",
        "arange(1e12)",
        "linspace(0, 1, 1e12)",
        "eye(1e6)",
        f"full(1e6, '{'x' * 99}')",
        "repeat(v, 1e12)",
        "bincount([1e12])",
        "histogram(v, 1e12)",
        "uniform(0, 1, 1e12)",
        "a = ones(1e6)\na[:, None] * a",
        "a = ones(1e6)\nouter(a, a)",
        "a = ones([1e6, 1])\na @ a.T",
        "a = ones([1, 1e6])\na[zeros(1e6)]",
        "a = zeros(1e6)\nm[a[:, None], a]",
        "a = ones(1e6)\n[a, a]",
        "a = [v, 1]\n" + "a = [a, a]\n" * 40,
        "a = ones(1e6)\n" + "a = a + 1\n" * 40,
    ],
    ids=lambda source: source[:30],
)
def test_no_value_may_grow_past_the_limit(source):
    with pytest.raises(ExpressionError, match="numbers"):
        run(source)


@pytest.mark.parametrize(("source", "meant"), [("maen(v)", "mean"), ("vv + 1", "v")])
def test_a_misspelling_gets_the_nearest_name(source, meant):
    with pytest.raises(ExpressionError, match=f"Did you mean “{meant}”"):
        run(source)


@given(
    st.sampled_from(sorted(all_operations())),
    st.lists(
        st.sampled_from(
            ["v", "m", "0", "-1", "0.5", "nan", "'a'", "None", "[]", "v > 1", "[v, 1]"]
        ),
        max_size=3,
    ),
)
def test_any_call_gives_stages_or_a_reason(name, arguments):
    try:
        program = parse(f"{name}({', '.join(arguments)})")
    except ExpressionError:
        return
    traced = trace(program, VALUES)
    assert traced.stages[-1].warning == traced.error or traced.stages[-1].title == "Result"
