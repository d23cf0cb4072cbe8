"""However a file falls into batches, its rows are those that the csv module finds."""

import csv
import io
from contextlib import suppress
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.tables import rows
from app.tables.cells import SPACES, is_missing, to_number, to_numbers
from app.tables.errors import TableError

PIECES = st.sampled_from(
    ["a", "1", ",", ",", "\n", "\n", "\r\n", "\r", " ", '"', '"x\ny"', "1,2\n"]
)


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=20).map("".join), st.integers(1, 30))
def test_batches_hold_the_same_rows_and_lines_as_one_pass(text, size):
    reader, expected, line = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True), [], 1
    for row in reader:
        expected.append((line, rows.trimmed(row) or ("",)))
        line = reader.line_num + 1
    with patch.object(rows, "_BATCH_CHARACTERS", size), suppress(TableError):
        batches = rows.read_batches(io.StringIO(text, newline=""), ",", 1)
        found = [(line, rows.trimmed(row) or ("",)) for b in batches for line, row in b.rows()]
        assert found == expected


@given(st.lists(st.text("0159.,%e+-− \n\xa0NA_", max_size=6), max_size=5))
def test_many_cells_are_read_as_each_is_alone(cells):
    numbers, missing = to_numbers(cells)
    alone = [cell.strip(SPACES) for cell in cells]
    np.testing.assert_array_equal(numbers, np.array(list(map(to_number, alone)), float))
    assert missing.tolist() == list(map(is_missing, alone))
