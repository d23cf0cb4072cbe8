"""Values cross the wall unchanged, and are compared by what they mean."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from app.grading.compare import difference
from app.sandbox.child.codec import CodecError, decode, encode


@settings(derandomize=True, deadline=None)
@given(
    arrays.arrays(
        arrays.floating_dtypes(endianness="<")
        | arrays.integer_dtypes(endianness="<")
        | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_an_array_keeps_its_values_shape_and_type(array):
    np.testing.assert_array_equal(decode(encode(array.T)), array.T, strict=True)


@pytest.mark.parametrize(
    "value", [None, True, 2**80, -np.inf, 1 + 2j, "é", (1, [2.5]), {"a": {1: (2,)}}, {1, 2}]
)
def test_a_plain_value_is_unchanged(value):
    assert decode(encode(value)) == value


def test_an_array_of_text_stays_an_array():
    labels = np.array([["a", "bc"]])
    np.testing.assert_array_equal(decode(encode(labels)), labels, strict=True)


@pytest.mark.parametrize(
    "data",
    [
        {"is": "<f8", "shape": [10**9, 0], "hex": ""},
        {"is": "<f8", "shape": [-1], "hex": "00" * 8},
        {"is": "|O", "shape": [1], "hex": "00" * 8},
        {"is": "strings", "items": ["x" * 50_000] + [""] * 5_000},
        {"is": "strings", "items": [{"is": "dict", "items": [[1, 2]]}]},
        {"is": "set", "items": [n * (2**61 - 1) for n in range(10_000)]},
        [[0] * 200] * 200,
    ],
)
def test_what_would_be_costly_or_unsafe_to_decode_is_refused(data):
    with pytest.raises(CodecError):
        decode(data)


@pytest.mark.parametrize(
    ("got", "expected", "same"),
    [
        (np.array([1.0, 2.0]), (1, 2), True),
        ([1, 0], np.array([True, False]), True),
        ([], np.zeros(0), True),
        ({"b": 2.0, "a": np.array(1)}, {"a": 1, "b": 2}, True),
        (np.nan, np.nan, True),
        (np.inf, np.inf, True),
        (1e300, np.inf, False),
        (0.0, np.nan, False),
        (10**7 + 1, 10**7, False),
        (1e7 + 1, 1e7, True),
        (np.ones((2, 1)), np.ones(2), False),
        (np.ones(1), 1.0, False),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        (["a", "b"], "ab", False),
        ([1, 2], frozenset({1, 2}), False),
    ],
)
def test_comparison(got, expected, same):
    found = difference(got, expected, 1e-9)
    assert (found is None) is same
    assert same or found.explain().endswith(".")
