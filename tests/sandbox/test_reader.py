import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.sandbox import Outcome
from app.sandbox.reader import MAX_MESSAGES, MessageReader


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.text() | st.integers()), st.integers(1, 20))
def test_messages_survive_being_cut_anywhere(messages, size):
    stream = "".join(f"{json.dumps(message)}\n" for message in messages).encode() + b"done\n"
    reply = MessageReader(len(stream))
    *early, last = (reply.add(stream[i : i + size]) for i in range(0, len(stream), size))
    assert not any(early)
    assert last == Outcome(messages)


@pytest.mark.parametrize("line", [b"", b"passed", b"\xff\xfe", b"[" * 100_000, b"9" * 100_000])
def test_a_line_that_is_not_a_message_is_a_crash(line):
    assert MessageReader(10**6).add(b"1\n" + line + b"\ndone\n") == Outcome([1], "crash")


def test_an_endless_line_is_too_much_output():
    assert MessageReader(10).add(b"1\n" + b"2" * 9) == Outcome([1], "output")


def test_a_flood_of_tiny_messages_is_too_much_output():
    assert MessageReader(10**6).add(b"1\n" * 100_000) == Outcome([1] * MAX_MESSAGES, "output")


def test_half_a_surrogate_pair_is_replaced():
    assert MessageReader(100).add(b'"\\ud800 \\ud83d\\ude00"\ndone\n') == Outcome(["? 😀"])
