import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.expressions.numbers import MAX_VALUES, NumberError, parse_list, parse_matrix, parse_number

finite = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    "typed", ["0.5", ".5", "0,5", "50%", "50 %", "1/2", "1 / 2", "5e-1", "  0.5\u00a0", "+0.50"]
)
def test_a_half_is_read_however_it_is_typed(typed):
    assert parse_number(typed) == 0.5


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("−0.3", -0.3),
        ("33.3%", 0.333),
        ("0,125", 0.125),
        ("1.000", 1),
        ("1,000,000", 1e6),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("12 500", 12500),
        ("12\u2009500", 12500),
        ("1’234.5", 1234.5),
        ("1 234.567 8", 1234.5678),
        ("10³", 1000),
        ("-10^2", -100),
        ("1,602e-19", 1.602e-19),
        ("1.602 176 634×10^−19", 1.602176634e-19),
        ("½", 0.5),
        ("-1½", -1.5),
        ("2 3/4", 2.75),
        ("11⁄2", 5.5),
        ("1 000/8", 125),
    ],
)
def test_signs_and_grouped_digits_are_read(typed, value):
    assert parse_number(typed) == value


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "－0.138",
            "－０．１３８",
            "ー0。138",
            "—0.138",
            "‑0.138",
            "- 0.138",
            "-٠٫١٣٨",
            "-13.8％",
        ),
        *("-0.138 000", "-0,138\u202f0", "\u200e-0.138\u200b", "-1.38 e-1", "-1.38E−01"),
        *("-1.38*10^-1", "-1.38 x 10^(-1)", "-1.38 * 10 ** -1", "−1,38·10⁻¹", "-1.38×10^{-1}"),
    ],
)
def test_a_negative_number_is_read_from_any_keyboard_or_page(typed):
    assert parse_number(typed) == -0.138


@pytest.mark.parametrize("typed", ["1.38×10−1", "138 x 10 -3", "1.38⋅101"])
def test_a_power_of_ten_without_its_exponent_is_not_guessed_at(typed):
    with pytest.raises(NumberError, match="Type a power of ten as in"):
        parse_number(typed)


def test_a_comma_that_could_mean_two_things_is_asked_about():
    with pytest.raises(NumberError, match=r"mean 1000 or 1\.000"):
        parse_number("1,000")


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "abc",
        "nan",
        "inf",
        "1/0",
        "1e999",
        "1_0",
        "0.3.3",
        "2²",
        "1 2",
        "2^3",
        "210^3",
        "1/2*10^3",
        "1.38×10−1",
        "0.1 5",
        "--1",
        "〜0.5",
        "10^999",
    ],
)
def test_what_is_no_finite_number_is_refused(typed):
    with pytest.raises(NumberError):
        parse_number(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "0.8, 0.25",
        "0.8 0.25",
        "0.8,0.25",
        "[0.8, 0.25]",
        "(0.8, 0.25,)",
        "np.array([0.8, 0.25])",
        "0,8; 0,25",
        "0,8;0,25",
        "0,8 0,25",
        "0.8\r\n0.25\r\n",
        "0,8\n\n0,25",
        "0,8\t0.25",
        "80 %, 1 / 4",
        "［０．８，¼］",
        "8 × 10^-1, 2.5 * 10⁻¹",
    ],
)
def test_a_list_is_read_however_it_is_typed(typed):
    assert parse_list(typed).tolist() == [0.8, 0.25]


@pytest.mark.parametrize("typed", ["1,0,1,0", "1,0, 1,0", "1, 0,1,0"])
def test_commas_between_outcomes_part_them(typed):
    assert parse_list(typed).tolist() == [1, 0, 1, 0]


def test_the_field_settles_a_doubtful_comma():
    assert parse_list("0,8", lambda values: (values <= 1).all()).tolist() == [0.8]
    assert parse_list("0,1", lambda values: np.isin(values, [0, 1]).all()).tolist() == [0, 1]


def test_a_doubtful_comma_is_otherwise_asked_about():
    with pytest.raises(NumberError, match=r"Write 1\.2 or 1, 2"):
        parse_list("1,2")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("1, x, 3", r"2nd value \(index 1\)"),
        ("0.1, NaN", r"2nd value \(index 1\)"),
        ("1,, 2", "Two separators"),
        ("[ ]", "at least"),
    ],
)
def test_a_bad_list_names_its_fault(typed, cause):
    with pytest.raises(NumberError, match=cause):
        parse_list(typed)


def test_a_list_past_the_limit_is_refused():
    assert len(parse_list("1 " * MAX_VALUES)) == MAX_VALUES
    with pytest.raises(NumberError, match="50,000"):
        parse_list("1 " * (MAX_VALUES + 1))


@given(st.lists(finite, min_size=1, max_size=20), st.sampled_from([", ", " ", "; ", "\n", "\t"]))
def test_any_floats_come_back_exactly(values, separator):
    assert parse_list(separator.join(map(repr, values))).tolist() == values


@given(st.text(alphabet="0123456789,.; \n%/-e[]()x^*½²'", max_size=15))
def test_any_text_gives_finite_numbers_or_a_reason(typed):
    for parse in (parse_number, parse_list, parse_matrix):
        try:
            values = parse(typed)
        except NumberError:
            continue
        assert np.isfinite(values).all()


@pytest.mark.parametrize(
    "typed", ["1, 2\n3, 4\n", "[[1, 2], [3, 4]]", "1\t2\r\n3\t4", "[[1 2]\n [3 4]]"]
)
def test_a_matrix_is_read_by_rows(typed):
    assert parse_matrix(typed).tolist() == [[1, 2], [3, 4]]


def test_a_ragged_matrix_names_the_row():
    with pytest.raises(NumberError, match=r"2nd row \(index 1\) has 1"):
        parse_matrix("1 2\n3")
