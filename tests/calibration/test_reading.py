"""Files as people save them, read whole as lesson data and by column for an audit."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.calibration.bad_values import BadValuesError
from app.calibration.choosing import find_columns, guess_columns
from app.calibration.outcomes import WhichIsPositiveError
from app.calibration.sample import SampleOptions, read_sample
from app.tables import columns
from app.tables.errors import TableError
from app.tables.layout import open_sheet
from app.tables.table import read_columns
from tests.tables.test_workbooks import read_table

P, Y = [0.8, 0.123, 1], [1, 0, 1]
PLAIN = "p,y\n0.8,1\n0.123,0\n1,1\n"
ACCENTED = "café,p,y\nZoë,0.8,1\nJosé,0.123,0\n€,1,1\n"
SAME_TABLE = {
    "plain": PLAIN,
    "no last line end": PLAIN.strip(),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "semicolons and decimal commas": "p;y\n0,8;1\n0,123;0\n1;1\n",
    "quoted decimal commas": 'p,y\n"0,8",1\n"0,123",0\n1,1\n',
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", " | "),
    "aligned with spaces": "    p  y\n  0.8  1\n0.123  0\n    1  1\n",
    "spaces and quotes": '"p", "y"\n"0.8", "1"\n0.123 , 0\n1, 1 \n',
    "byte-order mark": "\ufeff" + PLAIN,
    "Windows text": ACCENTED.encode("cp1252"),
    "UTF-16": ACCENTED.replace(",", "\t").encode("utf-16"),
    "title rows": "Model 7\nExported on Monday, by the lab\n\n" + PLAIN,
    "padded title rows": "Model 7,\n,\nOwner:,lab\n" + PLAIN,
    "titles with commas over semicolons": "A, b\nC, d\np;y\n0,8;1\n0,123;0\n1,0;1\n",
    "Excel's separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "numpy's header": "# " + PLAIN,
    "a Markdown fence": f"```csv\n{PLAIN}```\n",
    "blank rows": "\np,y\n\n0.8,1\n,\n  \n0.123,0\n1,1\n\n",
    "pandas index": ",p,y\n0,0.8,1\n1,0.123,0\n2,1,1\n",
    "R row names": '"p","y"\n"1",0.8,1\n"2",0.123,0\n"3",1,1\n',
    "R's write.table": '"p" "y"\n"1" 0.8 1\n"2" 0.123 0\n"3" 1 1\n',
    "R with names and text": '"m" "p" "y"\n"A b" "x, y" 0.8 1\n"C" "x,  z" 0.123 0\n"D" "," 1 1\n',
    "R without quotes": "p y site\nr1 0.8 1 a\nr2 0.123 0 b\nr3 1 1 NA\n",
    "R with decimal commas": '"p" "y"\n"1" 0,8 1\n"2" 0,123 0\n"3" 1 1\n',
    "trailing separators": "p,y\n0.8,1,\n0.123,0,\n1,1,\n",
    "percentages": "p;y\n80%;1\n12,3 %;0\n100%;1\n",
    "other spellings": "p,y\n.8,1.0\n1.23E-1,0.0\n+1.,1\n",
    "a note over two lines": 'p,y,note\n0.8,1,"a\nb; c"\n0.123,0,\n1,1,x\n',
}


def encoded(text):
    return text.encode() if isinstance(text, str) else text


def read(text, group=None, **choices):
    sheet = open_sheet(encoded(text))
    found = [name and find_columns(sheet.names, name)[0] for name in ("p", "y", group)]
    return read_sample(sheet, SampleOptions(found[0], found[1], group=found[2], **choices))


def with_outcomes(*labels):
    return "p,y\n" + "".join(f"0.5,{label}\n" for label in labels)


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_lesson_data_and_audits_find_the_same_values(text):
    small, fast = read_columns(encoded(text)), read(text)
    assert (small["p"].tolist(), small["y"].tolist()) == (P, Y)
    assert (fast.p.tolist(), fast.y.tolist(), fast.skipped) == (P, Y, 0)


def test_a_table_without_a_header_keeps_its_first_row():
    table = read_table(b"0.8\t1\n0.3\t0\n")
    assert (table.header, table.lines) == (("Column 1", "Column 2"), [1, 2])


def test_a_table_of_text_keeps_its_cells_and_their_lines():
    table = read_table('Class list\n\nname;id\n"Zoë; Z";007\n\nAl\nBo;8\n'.encode("cp1252"))
    assert table.header == ("name", "id")
    assert table.rows == [("Zoë; Z", "007"), ("Al", ""), ("Bo", "8")]
    assert table.lines == [4, 6, 7]


def test_one_column_of_decimal_commas_stays_one_column():
    assert read_columns(b"p\n0,8\n0,25\n")["p"].tolist() == [0.8, 0.25]


def test_lesson_data_has_text_columns_and_nan_for_gaps():
    found = read_columns(b"name,x\na,1\nb,NA\nc,3\n")
    assert found["name"].tolist() == ["a", "b", "c"]
    assert np.array_equal(found["x"], [1, np.nan, 3], equal_nan=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2\n1,x\n3,4", "Row 3 has 'x' in the column 'b'"),
        ('a,b\n"1,200",2\n3,4', "Row 2 has '1,200'.*write 1200"),
        ("a;b\n1.200;0,5\n3;0,25", "Row 2 has '1.200'.*write 1200"),
        ("a,a\n1,2", "2 columns are called 'a'"),
        ("a,b\n1,2\n1,2,3\n4,5", "Row 3 has 3 values"),
    ],
)
def test_doubtful_lesson_data_is_refused_with_its_place(text, words):
    with pytest.raises(TableError, match=words):
        read_columns(text.encode())


@pytest.mark.parametrize("reader", [read, lambda text: read_columns(encoded(text))])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "nothing in this file"),
        ("p,y\n", "no rows"),
        (b"PK\x03\x04rest", "Save it as CSV"),
        (bytes(range(256)), "not a text file"),
        ('p,y,note\n0.8,1,ok\n0.8,1,"oops\n0.3,0,a\n0.4,0,b\n', "Row 3 .* unclosed double quote"),
        ('p,y,note\n0.8,1,ok\n0.8,1,"oops\n0.3,0,a\n0.4,0,"b"\n', "Row 3 .* unclosed"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(reader, text, words):
    with pytest.raises(TableError, match=words):
        reader(text)


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (["-1", "1", "+1", "−1"], "", [0, 1, 1, 0]),
        (["TRUE", "false", "True"], "", [1, 0, 1]),
        (["Yes", "NO", "y"], "", [1, 0, 1]),
        (["1", "1"], "", [1, 1]),
        (["Fail", "ok", "fail"], "FAIL", [1, 0, 1]),
        (["1", "2", "2"], "2", [0, 1, 1]),
        (["1", "0"], "0", [0, 1]),
        (["0", "0"], "1", [0, 0]),
        (["fraud", "none", ""], "fraud", [1, 0]),
        (["1", "yes", "0", "maybe"], "1", [1, 1, 0, 0]),
        (["t", "y", "n", "a"], "t", [1, 0, 0, 0]),
        (["+", "-"], "+", [1, 0]),
    ],
)
def test_outcomes_are_read_in_their_usual_codings(labels, positive, expected):
    assert read(with_outcomes(*labels), positive=positive).y.tolist() == expected


@pytest.mark.parametrize(
    ("labels", "positive"), [(["fail", "ok"], ""), (["1", "2"], ""), (["fail", "ok"], "failed")]
)
def test_the_positive_label_is_never_guessed(labels, positive):
    with pytest.raises(WhichIsPositiveError, match=labels[0]):
        read(with_outcomes(*labels), positive=positive)


def test_rows_with_a_missing_value_are_counted_and_blank_rows_are_not():
    sample = read("id,p,y\n1,0.8,1\n2,NA,0\n3,0.5,\n4,,\n,,\n\n5,nan,1\n6,0.1\n7,0.2,0\n8,0.3,0\n")
    assert (sample.p.tolist(), sample.skipped) == ([0.8, 0.2, 0.3], 5)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("-0.01,1", "“p” that is no probability from 0 to 1: row 6 has “-0.01”"),
        ("1.3,1", "row 6 has “1.3”"),
        ("inf,1", "row 6 has “inf”"),
        ("high,1", "row 6 has “high”"),
        ("80,1", "row 6 has “80”"),
        ("0.4,0.5", "“y” that is no outcome .*: row 6 has “0.5”"),
        ("0.4,-1", "row 6 has “-1”"),
        ("0,4,1", "more values than the 2 columns: row 6 has 3"),
    ],
)
def test_a_bad_value_is_refused_with_its_row_and_may_be_left_out(row, words):
    text = f"Title\np,y\n0.8,1\n\n0.3,0\n{row}\n0.2,0\n0.1,0\n"
    with pytest.raises(BadValuesError, match=f"^1 row has .*{words}"):
        read(text)
    sample = read(text, leave_out=True)
    assert (sample.p.tolist(), sample.left_out) == ([0.8, 0.3, 0.2, 0.1], 1)


def test_bad_values_deep_in_a_long_file_are_all_counted():
    rows = ["0.123456789,1", "0.5,0"] * 100_000
    rows[150_000:150_005] = ["2,1"] * 5
    with pytest.raises(BadValuesError, match=r"^5 rows .* row 150,002 has “2”, .* and 2 more"):
        read("p,y\n" + "\n".join(rows))


def test_float_noise_beside_0_and_1_is_no_bad_value():
    assert read("p,y\n1.0000000000000002,1\n-1e-17,0\n1.0000001,1\n").p.tolist() == [1, 0, 1]


def test_rows_of_several_lines_keep_their_numbers_through_a_long_file():
    text = "p,y,note\n" + '0.5,1,"a\nb"\n0.5,0,5" disk\n' * 5000
    assert len(read(text).p) == 10_000
    with pytest.raises(BadValuesError, match="row 15,002 has “2”"):
        read(text + "2,1,x\n")


@pytest.mark.parametrize(
    "names", [["-2", "-1", "1", "2", "10"], ["g1", "G2", "g10"], ["1", "2-9", "10+", "other"]]
)
def test_groups_are_sorted_with_their_numbers_in_order(names):
    text = "p,y,g\n" + "".join(f"0.5,0,{name}\n" for name in sorted(names))
    assert list(read(text, group="g").groups) == names


def test_a_table_past_the_row_limit_is_refused(monkeypatch):
    monkeypatch.setattr(columns, "MAX_ROWS", 3)
    assert len(read(with_outcomes(0, 1, 0)).p) == 3
    with pytest.raises(TableError, match="over 3 rows"):
        read(with_outcomes(0, 1, 0, 1))


def test_groups_follow_their_rows_past_skipped_and_short_ones():
    sample = read("p,y,g\n0.1,0,NA\n,1,EU\n0.2,1\n0.3,0,EU\n0.4,1,NA\n0.5,1,EU\n", group="g")
    found = {name: sample.p[rows].tolist() for name, rows in sample.groups.items()}
    assert found == {"": [0.2], "EU": [0.3, 0.5], "NA": [0.1, 0.4]}


def test_too_many_groups_are_refused():
    with pytest.raises(TableError, match="21 different values"):
        read("p,y,g\n" + "".join(f"0.5,1,{i}\n" for i in range(21)), group="g")


def test_a_column_is_found_by_loose_name_or_by_number():
    names = ("Column 1", "Win Prob", "y", "Y")
    assert find_columns(names, "win_prob", "Y", "y", "1") == [1, 3, 2, 0]
    with pytest.raises(TableError, match="The columns are “Column 1”, “Win Prob”"):
        find_columns(names, "p")
    with pytest.raises(TableError, match="1 or 2"):
        find_columns(("p", "p"), "p")


def test_the_likeliest_columns_are_offered():
    table = read_table(b",age,y_pred,y_true,score\n0,31,1,0,0.7\n1,45,0,0,0.2\n2,52,1,1,0.9\n")
    assert guess_columns(table.header, table.rows) == (4, 3)


@pytest.mark.parametrize(
    ("call", "truth"), [("pred_label", "true_label"), ("predicted_class", "churn"), ("b", "a")]
)
def test_the_models_own_call_is_not_offered_as_the_outcome(call, truth):
    rows = [(str(i / 40), str(i % 2), str(int(i >= 20))) for i in range(40)]
    assert guess_columns(("prob", truth, call), rows) == (0, 1)


def test_a_probability_is_offered_with_its_own_sides_outcome():
    table = read_table(b"home_prob,away_prob,home_won,away_won\n0.7,0.3,1,0\n0.4,0.6,0,1\n")
    assert guess_columns(table.header, table.rows) == (0, 2)


@pytest.mark.parametrize("first_outcome", ["0", ""])
def test_a_matching_name_counts_for_more_than_the_first_rows(first_outcome):
    names = ("make_finals_outcome", "win_finals", "win_finals_outcome")
    rows = [(str(i % 2), "0.1", first_outcome) for i in range(30)]
    assert guess_columns(names, rows) == (1, 2)


CELLS = st.sampled_from(
    ["0", "1", "0", "1", "0.5", "0,5", "80%", "", "NA", "a", '"', '"a\nb"', " "]
)


@settings(max_examples=400)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=8), st.sampled_from(",;\t "))
def test_every_row_of_any_file_is_used_or_counted_or_the_file_is_refused(rows, separator):
    text = "\n".join(separator.join(row) for row in [["p", "y"], ["0.5", "1"], *rows])
    with suppress(TableError):
        sample = read(text, leave_out=True)
        rows_seen = len(list(open_sheet(text.encode()).rows()))
        assert len(sample.p) + sample.skipped + sample.left_out == rows_seen


def test_a_very_long_cell_of_digits_is_read_as_text():
    assert read_columns(b"a,b\n" + b"1" * 100_000 + b"x,1\n")["a"].dtype.kind == "U"


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"," * 1_100_000, "1,000,000 characters"),
        (b',"\n"' * 300_000, "1,000,000 characters"),
        (b"\n" * 10_000_000, "10,000,000 lines"),
    ],
    ids=["one line", "many lines", "blank lines"],
)
def test_an_endless_row_or_file_is_refused(rest, cause):
    with pytest.raises(TableError, match=cause):
        read_columns(b"p,y\n" + b"0.5,1\n" * 2000 + rest)


def test_of_two_classes_probabilities_the_positive_ones_are_guessed():
    assert guess_columns(("y_true", "prob_0", "prob_1"), [("1", "0.2", "0.8")]) == (2, 0)


def test_the_header_that_savetxt_writes_names_the_right_columns():
    assert read_table(b"# p y\n0.2 0\n0.9 1\n").header == ("p", "y")


def test_a_row_of_totals_is_not_taken_for_data():
    with pytest.raises(TableError, match=r"Row 4 \(Total\)"):
        read_columns(b"name,h\na,1\nb,2\nTotal,3\n")
