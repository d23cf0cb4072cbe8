import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.expressions.display import excerpt, format_number, format_value


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.8 - 1, "-0.2"),
        (0.3400000000000001, "0.34"),
        (-0.0, "0"),
        (100.0, "100"),
        (1 / 3, "0.3333"),
        (12345.678, "12345.68"),
        (1e-9, "1e-9"),
        (0.999999, "0.999999"),
        (np.True_, "True"),
        (np.nan, "NaN"),
    ],
)
def test_numbers_show_without_noise(value, shown):
    assert format_number(value) == shown


@given(st.floats(-1e300, 1e300))
def test_what_is_shown_is_close_and_never_a_false_zero(value):
    shown = float(format_number(value))
    assert shown == pytest.approx(value, rel=1e-3, abs=0)
    assert (shown == 0) == (value == 0)


def test_long_arrays_fold_to_their_ends():
    shown = excerpt(np.arange(10_000))
    assert shown["cells"] == [["0", "1", "2", "3", "4", "5", "6", "7", "…", "9998", "9999"]]
    assert shown["shape"] == [10_000]


def test_a_matrix_is_a_grid():
    assert excerpt(np.eye(2))["cells"] == [["1", "0"], ["0", "1"]]


def test_a_list_that_holds_itself_is_cut_short():
    loop = []
    loop.append(loop)
    assert format_value(loop) == "[[[[…]]]]"
