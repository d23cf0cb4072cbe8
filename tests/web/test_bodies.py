"""Bodies that are large or damaged, or that the server has nowhere to keep."""

import shutil
import tempfile

import pytest

from app.blocks.registry import block_types
from app.web import bodies
from tests.classes.scene import LESSON, Person, text_of

ANSWER = "/lessons/demo/questions?block=half"


@pytest.fixture
def learner(make_app, write_lesson):
    return Person(make_app(write_lesson(LESSON)))


def upload(learner, size):
    return learner.post(ANSWER, data={"action": "check", "answer": "1"}, files={"f": bytes(size)})


def test_no_block_takes_more_than_the_server_does():
    largest = max(getattr(block, "max_request_bytes", 0) for block in block_types().values())
    assert 1_000_000 < largest <= bodies.MAX_BYTES


@pytest.mark.parametrize("size", [700_000, 2_000_000], ids=["in the parser", "on arrival"])
def test_an_unwritable_temporary_folder_is_named(learner, tmp_path, monkeypatch, caplog, size):
    (tmp_path / "file").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "file"))
    refused = upload(learner, size)
    assert (refused.status_code, "temporary folder" in text_of(refused)) == (503, True)
    assert not any(record.exc_info for record in caplog.records)
    learner.answer("2")
    assert learner.answers() == ["2"]


def test_uploads_share_a_bounded_space_that_answers_do_not_need(learner, monkeypatch):
    monkeypatch.setattr(bodies, "TOTAL_BYTES", 500_000)
    waiting = bodies.Body({})
    waiting.add(bytes(400_000))
    assert upload(learner, 200_000).status_code == 503
    assert learner.answer("2").status_code == 200
    waiting.close()
    assert [upload(learner, 200_000).status_code for _ in range(4)] == [200] * 4


def test_uploads_leave_the_last_of_a_disk_to_the_records(learner, tmp_path, monkeypatch):
    nearly_full = shutil.disk_usage(tmp_path)._replace(total=10**10, free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    assert "no room for this upload" in upload(learner, 2_000_000).text


def test_a_form_with_no_end_is_not_taken_for_an_empty_one(learner):
    part = b'--b\r\nContent-Disposition: form-data; name="answer"\r\n\r\n0.'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    refused = learner.post(ANSWER, content=part, headers=headers)
    assert (refused.status_code, "arrived damaged" in refused.text) == (400, True)
