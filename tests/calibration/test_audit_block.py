"""The audit block, as a browser without JavaScript uses it."""

import csv
import html
import io
import re
import threading
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from app.calibration import limits
from app.calibration.blocks import audit
from tests.lessons import Learner, lesson_with, text_of, verdict_in
from tests.support import form_of
from tests.tables.test_workbooks import book_of, saved

SENSORS = "site;risk;failed\nMARKER;0,8;yes\nb;0,8;no\nb;0,8;yes\nb;0,8;no\nb;;no\n"
LONG = "p,y\n" + "0.8000000,1\n0.8000000,0\n" * 50_000


@pytest.fixture
def app(make_app, write_lesson):
    return make_app(write_lesson(lesson_with("- {type: audit, id: a}")))


@pytest.fixture
def learner(app):
    return Learner(app)


def upload(text):
    return io.BytesIO(text.encode()), "data.csv"


def press(learner, page, button, **typed):
    return learner.send(form_of(page, "a"), button, **typed).text


def audited(learner, text, **typed):
    return press(learner, learner.press("a", "Continue", pasted=text), "Audit", **typed)


def download(page, name):
    link = re.search(rf'download="{name}" href="data:[^,]+,([^"]+)"', page)[1]
    return unquote(html.unescape(link))


def test_the_columns_are_confirmed_before_anything_is_scored(learner):
    offered = learner.press("a", "Continue", file=upload(SENSORS))
    assert '<option value="2" selected>risk' in offered
    assert '<option value="3" selected>failed' in offered
    assert "Brier" not in offered
    result = text_of(press(learner, offered, "Audit"))
    assert "4 rows used, 1 skipped for a missing value" in result
    assert "UNC. 0.3400" in result


def test_any_server_can_take_the_next_step_and_none_keeps_the_data(learner, make_app, tmp_path):
    offered = learner.press("a", "Continue", pasted=SENSORS)
    other = Learner(make_app(tmp_path / "lessons", data=tmp_path / "other"))
    reply = other.send(form_of(offered, "a"), "Audit", group="1")
    assert "MARKER" in text_of(reply.text).partition("By group")[2]
    assert "no-store" in reply.headers["Cache-Control"]
    assert "MARKER" not in learner.page() + other.page()
    assert not [file for file in tmp_path.rglob("*.*") if b"MARKER" in file.read_bytes()]


def test_a_long_file_is_asked_for_again_and_the_choices_wait(learner):
    offered = learner.press("a", "Continue", file=upload(LONG))
    assert "Choose it again" in offered
    forgot = press(learner, offered, "Audit", bins="2")
    assert verdict_in(forgot) == "invalid"
    result = press(learner, forgot, "Continue", file=upload(LONG))
    assert "100,000 predictions in 1 bin, and 1 empty" in result


def test_choices_made_for_other_columns_are_not_used(learner):
    offered = learner.press("a", "Continue", pasted=SENSORS)
    assert "Brier" not in press(learner, offered, "Audit", pasted="a,b,c\n1,0,1\n0,1,0")


def test_bad_rows_are_refused_and_then_left_out_on_request(learner):
    refused = audited(learner, "p,y\n0.8,1\n1.3,0\n0.2,0\n-0.01,1\n")
    assert verdict_in(refused) == "invalid"
    assert "row 3 has “1.3”, row 5 has “-0.01”" in refused
    result = press(learner, refused, "Leave out these 2 rows")
    assert "2 rows used, none skipped, 2 left out for a bad value" in result
    assert "2 left out" in press(learner, result, "Audit", bins="3")


def test_labels_ask_for_the_positive_one(learner):
    asked = audited(learner, "p,y\n0.9,fail\n0.2,ok\n")
    assert "Name the positive one" in asked
    assert "“fail” counts as positive" in press(learner, asked, "Audit", positive="Fail")


def test_groups_show_what_the_whole_hides(learner):
    rows = ["0.5,1,a"] * 40 + ["0.5,0,a"] * 10 + ["0.5,1,b"] * 10 + ["0.5,0,b"] * 40
    page = text_of(audited(learner, "\n".join(["p,y,g", *rows]), group="3"))
    assert "No clear miscalibration overall" in page
    assert "2 of the 2 groups show more miscalibration" in page
    assert "a 50 0.500 0.800" in page


def test_the_figure_and_the_table_can_be_downloaded(learner):
    page = audited(learner, SENSORS)
    assert (
        "“risk” against “failed”"
        in ElementTree.fromstring(download(page, "reliability.svg")).itertext()
    )
    rows = list(csv.DictReader(io.StringIO(download(page, "reliability.csv"))))
    assert [row["count"] for row in rows] == list("0000000040")
    assert (rows[0]["frequency"], rows[8]["frequency"]) == ("", "0.5")


def test_the_downloads_hold_the_groups(learner):
    page = audited(learner, "p,y,g\n0.8,1,=g10\n0.8,0,=g2\n0.8,1,=g2\n", group="3", bins="1")
    rows = csv.DictReader(io.StringIO(download(page, "reliability.csv")))
    counts = [(row["group"], row["count"]) for row in rows]
    assert counts == [("(all)", "3"), ("'=g2", "2"), ("'=g10", "1")]
    assert "=g10 (1)" in ElementTree.fromstring(download(page, "reliability.svg")).itertext()


def test_percentages_are_offered_and_stay_chosen(learner):
    refused = audited(learner, "p,y\n80,1\n1,0\n30,0\n60,1\n")
    assert "Leave out" not in refused
    result = press(learner, refused, "Read as percentages")
    assert "The mean probability is 0.427" in press(learner, result, "Audit", bins="3")


def test_a_workbook_is_audited_and_its_sheet_is_asked_for(learner):
    book = book_of(["p", "y"], [0.9, 1], [0.2, 0])

    def file():
        return io.BytesIO(saved(book)), "data.xlsx"

    assert "2 rows used" in press(learner, learner.press("a", "Continue", file=file()), "Audit")
    book.copy_worksheet(book.active).append([0.5, 1])
    asked = learner.press("a", "Continue", file=file())
    offered = press(learner, asked, "Continue", file=file(), worksheet="Sheet Copy")
    assert '<option value="Sheet Copy" selected>' in offered
    result = press(learner, offered, "Audit", file=file(), worksheet="Sheet Copy")
    assert "3 rows used, none skipped. They come from the sheet “Sheet Copy”" in text_of(result)


def test_names_and_cells_stay_text(learner):
    text = "<script>,{{ 7*7 }},g\n0.5,1,</textarea><script>\n0.4,0,x\n"
    page = audited(learner, text, group="3")
    assert "<script>" not in page
    assert "“<script>” against “{{ 7*7 }}”" in text_of(page)
    assert "<script>" not in download(page, "reliability.svg")


def test_unreadable_text_stays_in_the_box(learner):
    page = learner.press("a", "Continue", pasted="just some words")
    assert "Only one column" in page
    assert form_of(page, "a").fields["pasted"] == ["just some words"]


def test_a_request_past_the_limit_is_refused_unread(learner):
    reply = learner.client.post(
        learner.form("a").url,
        content_type="multipart/form-data; boundary=x",
        environ_overrides={"CONTENT_LENGTH": str(2 * limits.MAX_BYTES)},
    )
    assert reply.status_code == 413


def test_small_audits_go_on_while_large_ones_are_turned_away(learner, monkeypatch):
    monkeypatch.setattr(audit, "_admitted", threading.Semaphore(0))
    assert "Try again in a moment" in learner.press("a", "Continue", file=upload(LONG))
    assert "4 rows used" in audited(learner, SENSORS)
