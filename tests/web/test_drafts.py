"""Drafts and their earlier versions, as a browser without JavaScript meets them."""

from unittest.mock import Mock

import pytest

from app.db.models import RecordsError
from app.web.identity import COOKIE
from tests.lessons import Learner, text_of, verdict_in
from tests.support import PageForm

LESSON = """\
title: Demo
sections:
  - id: one
    title: One
    blocks:
      - Read [the next part](two), or [the manual](https://example.org/).
      - {type: number, id: a, prompt: First, answer: 1}
      - {type: number, id: b, prompt: Second, answer: 2}
      - {type: order, id: o, prompt: Sort, steps: [x, y, z]}
      - {type: example, id: e, code: print('old')}
      - {type: reveal, id: r, steps: [Up, Down]}
      - type: pipeline
        id: p
        inputs: [{name: x, label: Values}]
        compute: x.sum()
        examples: [{name: Small, values: {x: [1, 2]}}, {name: Large, values: {x: [100, 200]}}]
  - {id: two, title: Two, blocks: [Hello]}
  - {id: three, title: Three, blocks: [Goodbye]}
"""
TYPED = {("a", "answer"): "7", ("b", "answer"): "2", ("e", "code"): "x = 1", ("p", "in-x"): "5, 6"}


@pytest.fixture
def app(make_app, write_lesson):
    return make_app(write_lesson(LESSON))


@pytest.fixture
def learner(app):
    return Learner(app)


@pytest.fixture
def edit(app, write_lesson):
    def edit(old, new):
        write_lesson(LESSON.replace(old, new))
        app.extensions["services"].library.refresh()

    return edit


@pytest.fixture
def full_disk(learner, monkeypatch):
    def refuse(*_, **__):
        raise RecordsError("The disk is full.")

    monkeypatch.setattr(learner.records, "save", refuse)
    return monkeypatch


def filled(learner):
    page = PageForm(learner.page())
    for (block, name), text in TYPED.items():
        page.fill(block, name, text)
    return page


def typed_in(html):
    page = PageForm(html)
    return {field: page.value(*field) for field in TYPED}


@pytest.mark.parametrize("path", ["one", "_all"])
@pytest.mark.parametrize(
    ("label", "block"),
    [("Check answer", "b"), ("Run", "e"), ("Next step", "r"), ("↓", "o"), ("the next part", "")],
)
def test_any_button_or_link_saves_the_whole_page(app, path, label, block):
    learner = Learner(app, f"/lessons/demo/{path}")
    assert filled(learner).press(learner.client, label, block).status_code == 200
    assert typed_in(learner.page()) == TYPED
    assert learner.progress().tried == ({"b"} if block == "b" else set())


@pytest.mark.parametrize(
    ("label", "path"),
    [
        ("Next", "/lessons/demo/two"),
        ("3Three", "/lessons/demo/three"),
        ("Read as one page", "/lessons/demo/_all"),
        ("Your data", "/me/"),
        ("", "/lessons/demo/one"),  # The Enter key.
    ],
)
def test_leaving_saves_the_section_and_counts_as_reading_it(learner, label, path):
    assert filled(learner).press(learner.client, label).request.path == path
    assert typed_in(learner.page()) == TYPED
    assert "Continue" in text_of(learner.client.get("/").text)


@pytest.mark.parametrize(
    "to", ["https://example.org/x", "//example.org/x", "/\\example.org/x", "/\r\n\t/example.org/x"]
)
def test_a_button_never_leads_to_another_site(learner, to):
    learner.page()
    assert learner.client.post(learner.path, data={"to": to}).location in ("/x", "/example.org/x")


def test_a_link_to_another_site_opens_beside_the_page(learner):
    assert '<noscript><a href="https://example.org/" target="_blank"' in learner.page()


def test_an_answer_in_the_one_page_view_shows_in_the_catalogue(app):
    learner = Learner(app, "/lessons/demo/_all")
    answered = filled(learner).press(learner.client, "Check answer", "b")
    assert (answered.request.path, verdict_in(answered.text)) == (learner.path, "correct")
    assert "Continue" in text_of(learner.client.get("/").text)


def test_a_page_that_cannot_be_saved_comes_back_whole_and_can_be_sent_again(learner, full_disk):
    refused = filled(learner).press(learner.client, "Next")
    assert (refused.status_code, typed_in(refused.text)) == (503, TYPED)
    full_disk.undo()
    PageForm(refused.text).press(learner.client, "Next")
    assert typed_in(learner.page()) == TYPED


@pytest.mark.parametrize(("label", "block"), [("Next", ""), ("Check answer", "a")])
def test_saved_work_stays_on_the_page_while_the_records_are_away(
    learner, monkeypatch, label, block
):
    page = PageForm(filled(learner).press(learner.client, "").text)
    page.fill("a", "answer", "8")
    monkeypatch.setattr(learner.records, "progress", Mock(side_effect=RecordsError("Away.")))
    refused = page.press(learner.client, label, block)
    assert (refused.status_code, typed_in(refused.text)) == (503, TYPED | {("a", "answer"): "8"})


def test_a_page_whose_cookie_has_gone_comes_back_whole_and_can_be_sent_again(learner):
    page = filled(learner)
    learner.client.delete_cookie(COOKIE)
    refused = page.press(learner.client, "Next")
    assert (refused.status_code, typed_in(refused.text)) == (403, TYPED)
    PageForm(refused.text).press(learner.client, "Next")
    assert typed_in(learner.page()) == TYPED


@pytest.mark.parametrize("path", ["one", "_all"])
def test_enter_says_that_it_has_only_saved(app, path):
    learner = Learner(app, f"/lessons/demo/{path}")
    assert "What you typed is saved." in filled(learner).press(learner.client, "").text


def test_code_runs_though_its_draft_cannot_be_saved(learner, full_disk):
    page = text_of(learner.press("e", "Run", code="print(6 * 7)"))
    assert "Output 42" in page
    assert "The disk is full." in page


def test_drafts_are_saved_though_their_section_has_been_renamed(learner, edit):
    page = filled(learner)
    edit("id: one", "id: first")
    page.press(learner.client, "Next")
    assert typed_in(learner.client.get("/lessons/demo/first").text) == TYPED


def test_typing_in_a_removed_block_is_given_back_and_the_rest_is_saved(learner, edit):
    page = filled(learner)
    edit("id: e,", "id: other,")
    refused = page.press(learner.client, "Next")
    assert (refused.status_code, "x = 1</textarea>" in refused.text) == (410, True)
    assert PageForm(learner.page()).value("a", "answer") == "7"


@pytest.mark.parametrize("edited_first", [False, True])
def test_the_authors_code_is_never_a_draft(learner, edit, edited_first):
    page = PageForm(learner.page())
    if edited_first:
        edit("'old'", "'new'")
    page.press(learner.client, "Run", "e")
    edit("'old'", "'newer'")
    assert PageForm(learner.page()).value("e", "code") == "print('newer')"


def test_an_example_follows_its_author_and_keeps_what_it_replaced(learner, edit):
    chosen = filled(learner).press(learner.client, "Large", "p")
    PageForm(chosen.text).press(learner.client, "Compute", "p")
    edit("[100, 200]", "[300, 400]")
    page = PageForm(learner.page())
    assert page.value("p", "in-x") == "300, 400"
    assert typed_in(page.press(learner.client, "Restore", "p").text) == TYPED


def test_a_stale_tab_keeps_the_other_version_and_each_can_be_restored(learner):
    stale = learner.form("e")
    learner.press("e", "Run", code="print('theirs')")
    page = text_of(learner.send(stale, "Run", code="print('ours')").text)
    assert "Another tab or device had saved a different version" in page
    for code in ("print('theirs')", "print('ours')"):
        learner.press("e", "Restore")
        assert learner.form("e").fields["code"] == [code]


def test_a_tab_that_was_only_open_replaces_nothing(learner):
    idle = PageForm(learner.page())
    filled(learner).press(learner.client, "Next")
    idle.press(learner.client, "Run", "e")
    assert typed_in(learner.page()) == TYPED
    assert "Earlier versions" not in learner.page()


def test_each_reset_keeps_the_code_that_it_took_away(learner):
    for code in ("first = 1", "second = 2"):
        learner.press("e", "Reset", code=code)
    learner.press("e", "Reset")
    assert "Earlier versions (2)" in learner.page()
    learner.press("e", "Undo reset")
    assert learner.form("e").fields["code"] == ["second = 2"]


def test_a_draft_over_the_limit_is_refused_and_stays_in_its_field(learner):
    for button in ("Run", "Reset"):
        page = learner.press("e", button, code="#" * 200_001)
        assert "over 200,000 characters" in page
        assert len(PageForm(page).value("e", "code")) == 200_001
    assert learner.progress("e").saved == {}


def test_the_download_gives_drafts_in_words_with_their_earlier_versions(learner):
    learner.press("o", "↓")
    learner.press("e", "Reset", code="mine = 1")
    blocks = learner.client.get("/me/data.json").json["lessons"]["demo"]["blocks"]
    assert sorted(blocks["o"]["draft"]["answer"]) == ["x", "y", "z"]
    assert [kept["draft"] for kept in blocks["e"]["earlier versions"]] == [{"code": ["mine = 1"]}]


def test_an_order_that_is_checked_as_it_was_dealt_becomes_the_learners(learner):
    dealt = learner.form("o").fields["answer"]
    learner.press("o", "Check answer")
    assert learner.progress("o").saved["o"].draft.all("answer") == dealt
