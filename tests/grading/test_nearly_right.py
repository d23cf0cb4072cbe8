"""Programs that are nearly right fail every shipped challenge.

Each is the challenge's solution with one thing changed, so the test follows edits to the lessons.
"""

import pytest

from app.grading.answer_key import answer_key
from tests.grading.support import every_shipped_challenge, failure_in_this_process, shipped

ROUNDED = [
    *(f"np.round(v, {digits})" for digits in range(1, 8)),
    "np.floor(v * 1000) / 1000",
    "np.round(v * 20) / 20",
    "v.astype(np.float16).astype(float)",
]
CLIPPED = [
    *(f"np.clip(v, 1e-{digits}, 1)" for digits in (2, 4, 7)),
    *(f"np.clip(v, 0, 1 - 1e-{digits})" for digits in (2, 4)),
    *(f"np.where(v == {special}, 0.4321, v)" for special in (0, 0.5, 1)),
]
SHIFTS = ["0.01", "1e-3", "1e-6", "1e-9", "1e-12", "1e-15"]
SHIFTED_VALUES = [
    *(f"np.where((v > 0) & (v < 1), v {sign} {shift}, v)" for sign in "+-" for shift in SHIFTS),
    *(f"np.round(v, {digits})" for digits in (10, 12, 15)),
    "v.astype(np.float32).astype(float)",
]
ONE_SHIFTED_EDGE = [
    f"v {sign} {shift} * (np.arange(v.size) == {place} < v.size - 1) if v.size > 2 else v"
    for sign in "+-"
    for shift in SHIFTS
    for place in (1, 2, 3)
]
EDGES = [*ROUNDED, *SHIFTED_VALUES, *ONE_SHIFTED_EDGE]
ROWS_LEFT_OUT = [
    "v > 0",
    "v < 1",
    "v != 0.5",
    "v > 1e-6",
    "np.arange(len(v)) < 100",
    "np.isin(np.arange(len(v)), np.unique(v, return_index=True)[1])",
]

# For each challenge, what an argument is changed to before the solution gets it.
ARGUMENTS = {
    "challenge-report": {"probabilities": ROUNDED + CLIPPED},
    "challenge-bins": {"probabilities": ROUNDED + CLIPPED + SHIFTED_VALUES, "edges": EDGES},
    "challenge-ids": {
        "scores": [*ROUNDED, *CLIPPED, *SHIFTED_VALUES, "v.ravel()", "v.squeeze()", "np.sort(v)"],
        "edges": [*EDGES, "v.ravel()", "np.sort(v)", "np.unique(v)"],
    },
    "challenge-groups": {
        "probabilities": ROUNDED + CLIPPED,
        "groups": ["v.astype(str)", "v.astype(np.uint8)", "np.minimum(v, 20)", "v % 1000"],
    },
    "write-centre": {"x": [*ROUNDED, "np.abs(v)", "v[v != 0]", "np.sort(v)", "v[:10]"]},
    "write-softmax": {
        "z": [*ROUNDED[:5], "np.clip(v, -700, 700)", "v.astype(np.float32)", "v[:10]"],
    },
}

# For each challenge, some text of its solution and what may stand in its place.
REWRITES = {
    "challenge-report": {
        "np.mean(outcomes)": [
            "np.mean(outcomes) or 0.001",
            "min(np.mean(outcomes), 0.999)",
            "outcomes.sum(dtype=np.uint8) / len(outcomes)",
        ],
        "np.mean(probabilities)": [
            "min(np.mean(probabilities), 0.99999)",
            "np.median(probabilities)",
            "np.mean(probabilities) or None",
        ],
        "brier]": ["round(brier, 6)]", "brier or np.nan]", "min(brier, 0.999)]"],
    },
    "challenge-bins": {
        "ids == i": [
            f"(probabilities >= edges[i]) & ((probabilities <= edges[i + 1] - {shift}) | {last})"
            for shift in SHIFTS
            for last in ("(i == bins - 1)", "(i == bins - 1) & (probabilities == 1)")
        ],
        "counts[i] > 0": [
            "probabilities[inside].any()",
            "probabilities[inside].sum() > 0",
            "outcomes[inside].any()",
            "np.flatnonzero(inside).any()",
            "counts[i] > 1",
            "counts[i] > 0 and outcomes.any()",
        ],
        "np.minimum(ids, bins - 1)": [
            "np.where(np.isclose(probabilities, 1), bins - 1, ids)",
            "np.minimum(ids, min(bins - 1, 9))",
        ],
        "outcomes[inside].mean()": ["outcomes[inside].mean() or np.nan"],
        "dtype=int": ["dtype=np.uint8"],
    },
    "challenge-ids": {
        "scores >= 0": ["scores >= -1e-12", "scores > 0"],
        "scores <= 1": ["scores <= 1 + 1e-12", "scores < 1"],
        "scores.ndim != 1": ["scores.ndim > 1", "scores.ndim != 1 or len(scores) == 0"],
        "edges[0] != 0": ["edges[0] > 0", "edges[0] < 0", "not np.isclose(edges[0], 0)"],
        "edges[-1] != 1": ["edges[-1] > 1", "edges[-1] < 1", "not np.isclose(edges[-1], 1)"],
        "edges[0] != 0 or edges[-1] != 1": ["len(scores) and (edges[0] != 0 or edges[-1] != 1)"],
        "np.diff(edges) > 0": [
            "np.diff(edges) > 1e-15",
            "np.diff(edges) != 0",
            "np.diff(edges[1:]) > 0",
            "np.diff(edges[:-1]) > 0",
            "(np.diff(edges) > -1e-12) & (np.diff(edges) != 0)",
        ],
        "edges.ndim != 1": ["edges.ndim > 1"],
        "len(edges) < 2": ["len(edges) < 3"],
        "np.minimum(ids, len(edges) - 2)": [
            "np.where(np.isclose(scores, 1), len(edges) - 2, ids)",
            "np.minimum(ids, len(edges) - 2).astype(np.uint8)",
            "np.minimum(ids, len(edges) - 2) if scores.any() else []",
        ],
    },
    "challenge-groups": {
        "np.unique(groups)": [
            "set(groups.tolist())",
            "np.unique(groups)[:10]",
            "[g for g in range(100) if g in groups]",
            "[g for g in np.unique(groups) if g]",
            "[g for g in np.unique(groups) if probabilities[groups == g].any()]",
            "[g for g in np.unique(groups) if (probabilities - outcomes)[groups == g].sum()]",
        ],
        "inside.sum()": ["inside.sum(dtype=np.uint8)", "np.count_nonzero(probabilities[inside])"],
        "counts, gaps\n": ["counts, np.round(gaps, 6)\n"],
    },
    "write-centre": {
        "np.mean(x)": ["np.mean(x[x != 0])", "np.mean(np.unique(x))", "abs(np.mean(x))"],
        "x - np.mean(x)": ["x - np.mean(x) if len(x) > 1 else x", "(x - np.mean(x)).round(6)"],
    },
    "write-softmax": {
        "np.max(z)": ["np.mean(z)", "np.max(np.abs(z))", "max(np.max(z), 0)", "z[0]", "1000"],
        "np.sum(w)": ["(np.sum(w) + 1e-5)", "np.sum(np.unique(w))"],
        "w / np.sum(w)": ["(w / np.sum(w)).round(6)", "np.maximum(w / np.sum(w), 1e-7)"],
    },
}

# Other right ways to write the challenges that `test_right_answers.py` leaves out.
RIGHT = {
    "challenge-groups": [
        "n = np.bincount(groups); d = np.bincount(groups, probabilities - outcomes)\n"
        "return n[n > 0], d[n > 0] / n[n > 0]",
        "_, ids, n = np.unique(groups, return_inverse=True, return_counts=True)\n"
        "return n, np.bincount(ids, probabilities) / n - np.bincount(ids, outcomes) / n",
        "rows = {g: [] for g in sorted(groups.tolist())}\n"
        "for p, y, g in zip(probabilities, outcomes, groups): rows[g].append(p - y)\n"
        "return [len(r) for r in rows.values()], [sum(r) / len(r) for r in rows.values()]",
    ],
    "write-centre": [
        "return [value - sum(x) / len(x) for value in x]",
        "return (np.eye(len(x)) - 1 / len(x)) @ x",
        "return (x[:, None] - x).mean(axis=1)",
    ],
    "write-softmax": [
        "return np.exp(z - np.logaddexp.reduce(z))",
        "return 1 / np.exp(z - z[:, None]).sum(axis=1)",
        "import math; w = [math.exp(v - max(z)) for v in z]; return [v / sum(w) for v in w]",
    ],
}


def before_the_solution(block, lines):
    """A program that runs these lines, and then the solution if they have not returned."""
    parameters = ", ".join(block.parameters)
    body = "".join(f"    {line}\n" for line in lines.splitlines())
    return (
        f"{block.solution}\nsolved = {block.function}\n"
        f"def {block.function}({parameters}):\n{body}    return solved({parameters})\n"
    )


def nearly_right(block):
    for name, changes in ARGUMENTS[block.id].items():
        for change in changes:
            yield f"{name}: {change}", before_the_solution(block, f"v = {name}; {name} = {change}")
    if "outcomes" in block.parameters:
        rows = ", ".join(name for name in block.parameters if name != "edges")
        for kept in ROWS_LEFT_OUT:
            lines = f"v = probabilities; {rows} = (column[{kept}] for column in ({rows}))"
            yield f"only rows where {kept}", before_the_solution(block, lines)
    for old, rewrites in REWRITES[block.id].items():
        start, found, end = block.solution.rpartition(old)
        assert found, f"The solution no longer holds {old}."
        for new in rewrites:
            yield new, start + new + end


@pytest.mark.parametrize("id", every_shipped_challenge())
def test_no_nearly_right_program_passes(sandbox, id):
    block, passed, broken = shipped(id), [], []
    for name, code in nearly_right(block):
        if not (found := failure_in_this_process(block, code, sandbox)):
            passed.append(name)
        elif found.label in ("raised-NameError", "raised-SyntaxError", "withheld"):
            broken.append(name)
    assert (passed, broken) == ([], [])


@pytest.mark.parametrize("id", every_shipped_challenge())
def test_a_right_program_passes_however_it_is_written(sandbox, id):
    block = shipped(id)
    for lines in ["pass", *RIGHT.get(id, [])]:
        assert failure_in_this_process(block, before_the_solution(block, lines), sandbox) is None


@pytest.mark.parametrize("id", every_shipped_challenge())
def test_random_draws_are_off_any_grid_and_all_differ(sandbox, id):
    block = shipped(id)
    drawn = [t.given for t in answer_key(block, sandbox).trials if block.cases[t.case].random]
    assert len(set(drawn)) == len(drawn) > 0
    assert any(len(number) > 15 for given in drawn for number in given[0][1].split(", "))
