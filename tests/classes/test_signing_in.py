import re
from urllib.parse import quote

import pytest

from app.db import access
from tests.classes.scene import Person, text_of
from tests.support import PageForm, form_of, forms_in


def test_a_visit_that_saves_nothing_makes_no_row(app, records):
    visitor = Person(app)
    for path in ("/", "/lessons/demo/", "/lessons/demo/questions", "/me/", "/me/data.json"):
        visitor.get(path).raise_for_status()
    assert not records.learners.has_work(records.access.digest(visitor.cookies["eighty"]))


def test_the_cookie_is_hidden_from_scripts_and_other_sites(app):
    cookie = app.test_client().get("/").headers["Set-Cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=Lax", "Max-Age", "Path=/"))


def test_a_private_link_carries_anonymous_work_to_another_device(app):
    laptop, phone = Person(app), Person(app)
    laptop.answer("1")
    phone.answer("2")
    phone.join(laptop.device_link())
    phone.answer("3")
    assert laptop.answers() == phone.answers() == ["1", "2", "3"]


def test_a_sign_in_page_from_before_another_sign_in_takes_none_of_that_work(app, teacher):
    stranger, shared = Person(app), Person(app)
    stranger.answer("0.5")
    [first_tab] = forms_in(shared.get("/join/").text)
    shared.join(stranger.device_link())
    shared.post(first_tab.url, data=first_tab.data(link=teacher.links["Ada"]))
    assert "Ada" in text_of(shared.get("/me/"))
    assert (shared.answers(), stranger.answers()) == ([], ["0.5"])


def test_revoking_a_private_link_signs_the_other_device_out(app):
    laptop, phone = Person(app), Person(app)
    laptop.answer("1")
    link = laptop.device_link()
    phone.join(link)
    laptop.post("/me/link/revoke")
    assert (laptop.answers(), phone.answers()) == (["1"], [])
    assert phone.join(link).status_code == 400


def test_a_private_link_of_a_rostered_learner_signs_them_in(app, teacher):
    phone = Person(app)
    phone.join(teacher.learner("Ada").device_link())
    phone.answer("0.5")
    assert teacher.scores()["Ada"] == 1


def test_work_done_before_signing_in_counts(app, teacher):
    ada = Person(app)
    ada.answer("0.5")
    before = ada.cookies["eighty"]
    assert "Ada" in text_of(ada.join(teacher.links["Ada"]))
    assert teacher.scores() == {"Ada": 1, "Bob": 0, "Cy": 0}
    assert Person(app, headers={"Cookie": f"eighty={before}"}).answers() == []


def test_the_sign_in_form_keeps_earlier_work_unless_told_not_to(app, teacher):
    ada = Person(app)
    ada.answer("0.5")
    assert "keep" in forms_in(ada.get("/join/").text)[0].data()
    ada.join(teacher.links["Ada"], keep=False)
    assert ada.answers() == []


def test_an_instructor_who_tries_a_link_gives_away_no_answers_by_default(teacher):
    teacher.answer("0.5")
    assert "keep" not in forms_in(teacher.get("/join/").text)[0].data()


def test_signing_in_after_a_classmate_takes_none_of_their_work(teacher):
    shared = teacher.learner("Ada")
    shared.answer("0.5")
    adas_cookie = shared.cookies["eighty"]
    shared.join(teacher.links["Bob"])
    assert shared.answers() == []
    assert teacher.scores() == {"Ada": 1, "Bob": 0, "Cy": 0}
    assert Person(teacher.site, headers={"Cookie": f"eighty={adas_cookie}"}).answers() == []


def test_a_mail_scanner_uses_nothing_up(app, records):
    link, scanner, instructor = records.access.instructor_link(), Person(app), Person(app)
    scanner.get(f"/join/#{link}")
    scanner.post("/join/who", data={"link": link})  # As it would if it ran the page's script.
    assert scanner.get("/teach/").status_code == 403
    assert instructor.join(link).url.path == "/teach/"
    assert scanner.join(link).status_code == 400


def test_a_link_that_a_mail_service_has_wrapped_can_be_pasted(app, teacher):
    wrapped = f" https://mail.example/?url={quote(teacher.links['Ada'], safe='')}&data=05 "
    assert "Ada" in text_of(Person(app).join(wrapped))


@pytest.mark.parametrize("link", ["", "#", "0" * 32, "é\0", "x" * 15_000], ids=len)
def test_a_bad_link_gets_a_reason(app, link):
    refused = Person(app).join(link)
    assert (refused.status_code, "no longer works" in refused.text) == (400, True)


def test_blocked_cookies_are_named_and_use_up_no_link(app, records):
    link = records.access.instructor_link()
    refused = app.test_client(use_cookies=False).post("/join/", data={"link": link})
    assert (refused.status_code, "blocking cookies" in refused.text) == (400, True)
    assert records.access.link_account(link)


def test_a_learner_without_cookies_is_told_before_losing_work(app):
    client = app.test_client(use_cookies=False)
    turned = client.post("/lessons/demo/intro", data={"to": "questions"}, follow_redirects=True)
    assert "Allow cookies" in turned.text


def test_revoking_ends_the_link_and_its_sessions_but_keeps_the_work(app, teacher):
    ada, bob = teacher.learner("Ada"), teacher.learner("Bob")
    ada.answer("0.5")
    teacher.post(f"{teacher.page_of('Ada')}/link/revoke")
    assert ada.answers() == []
    assert ada.join(teacher.links["Ada"]).status_code == 400
    assert "Bob" in text_of(bob.get("/me/"))
    ada.get("/")
    ada.answer("7")
    ada.join(teacher.link_for("Ada"))
    assert ada.answers() == ["0.5", "7"]


def test_downloading_links_again_breaks_none(app, teacher):
    teacher.post(f"{teacher.home}links").raise_for_status()
    assert "Ada" in text_of(Person(app).join(teacher.links["Ada"]))


def test_a_whole_class_can_be_revoked(app, teacher):
    ada = teacher.learner("Ada")
    teacher.post(f"{teacher.home}links/revoke", data={"sure": "on"})
    assert "Ada" not in text_of(ada.get("/me/"))
    assert Person(app).join(teacher.links["Bob"]).status_code == 400


def test_after_signing_out_not_even_a_copy_of_the_cookies_works(app, teacher):
    teacher.join(teacher.links["Ada"])
    teacher.answer("0.5")
    copy = Person(app, cookies=dict(teacher.cookies))
    assert "You are signed out" in text_of(teacher.post("/me/sign-out"))
    for browser in (teacher, copy):
        assert (browser.answers(), browser.get("/teach/").status_code) == ([], 403)


def test_an_anonymous_learner_can_erase_everything(app, records):
    laptop, phone = Person(app), Person(app)
    laptop.answer("1")
    learner = records.access.digest(laptop.cookies["eighty"])
    phone.join(link := laptop.device_link())
    assert laptop.post("/me/erase").status_code == 400
    assert "erased" in text_of(phone.post("/me/erase", data={"sure": "on"}))
    assert not records.learners.has_work(learner)
    assert phone.join(link).status_code == 400


def test_in_a_class_only_the_instructor_erases(teacher, records):
    ada = teacher.learner("Ada")
    ada.answer("0.5")
    assert ada.post("/me/erase", data={"sure": "on"}).status_code == 403
    page = teacher.page_of("Ada")
    assert teacher.post(f"{page}/erase").status_code == 400
    assert ada.answers() == ["0.5"]
    teacher.post(f"{page}/erase", data={"sure": "on"})
    assert not records.learners.has_work(page.rpartition("/")[2])
    assert list(teacher.scores()) == ["Bob", "Cy"]


def test_a_download_holds_the_learners_own_details_and_work(teacher):
    ada = teacher.learner("Ada")
    ada.visit("intro")
    ada.answer("½")
    ada.answer("0.5")
    data = ada.get("/me/data.json").json()
    lesson = data["lessons"]["demo"]
    assert (data["class"], data["email"], lesson["seen"]) == (
        "Stats 101",
        "ada@example.edu",
        ["intro"],
    )
    assert lesson["blocks"]["half"]["draft"] == {"answer": ["0.5"]}
    assert lesson["blocks"]["half"]["attempts"][-1]["correct"] is True


@pytest.mark.parametrize("options", [{"roster_only": True}])
def test_a_roster_only_server_admits_learners_and_instructors_alone(app, teacher):
    stranger = Person(app)
    for refused in (stranger.get("/"), stranger.get("/lessons/demo/intro"), stranger.answer("1")):
        assert (refused.status_code, "personal link" in refused.text) == (403, True)
    assert stranger.get("/healthz").status_code == 200
    assert stranger.get("/static/eighty.css").status_code == 200
    assert teacher.get("/lessons/demo/intro").status_code == 200
    assert teacher.learner("Ada").answer("1").status_code == 200
    teacher.answer("1")
    assert stranger.join(teacher.device_link()).status_code == 403


def test_a_revoked_learner_is_told_once_and_then_starts_afresh(teacher):
    ada = teacher.learner("Ada")
    teacher.post(f"{teacher.page_of('Ada')}/link/revoke")
    refused = ada.answer("0.25", headers={"HX-Request": "true"})
    assert (refused.status_code, "Your sign-in has ended" in refused.text) == (409, True)
    assert "Your sign-in has ended" in ada.get("/lessons/demo/").text
    assert "has ended" not in ada.answer("0.5").text
    assert ada.answers() == ["0.5"]


def test_erasing_on_one_device_gives_the_other_a_fresh_start(app):
    laptop, phone = Person(app), Person(app)
    laptop.answer("1")
    phone.join(laptop.device_link())
    laptop.post("/me/erase", data={"sure": "on"})
    assert "starting afresh" in phone.get("/lessons/demo/intro").text
    assert "has ended" not in phone.get("/lessons/demo/intro").text


def owner_of(person):
    return PageForm(person.get("/lessons/demo/questions").text).value("", "_owner")


def test_a_page_made_for_someone_else_saves_nothing(teacher):
    shared = teacher.learner("Bob")
    bobs_page = owner_of(shared)
    shared.join(teacher.links["Ada"])
    refused = shared.answer("0.5", _owner=bobs_page)
    assert (refused.status_code, "0.5</textarea>" in refused.text) == (409, True)
    assert shared.post("/me/link", data={"_owner": bobs_page}).status_code == 409
    assert teacher.scores() == {"Ada": 0, "Bob": 0, "Cy": 0}


@pytest.mark.parametrize("keep", [True, False])
def test_an_open_page_follows_its_work_through_a_sign_in(app, teacher, keep):
    ada = Person(app)
    page = owner_of(ada)
    for _ in range(2):
        ada.join(teacher.links["Ada"], keep)
    assert ada.answer("0.5", _owner=page).status_code == (200 if keep else 409)


def test_a_double_click_signs_the_instructor_in_once(app, records, monkeypatch):
    link, first = records.access.instructor_link(), Person(app)
    second, later = (Person(app, cookies=dict(first.cookies)) for _ in range(2))
    for click in (first, second):
        assert click.join(link).url.path == "/teach/"
    assert first.cookies["eighty-teach"] == second.cookies["eighty-teach"]
    monkeypatch.setattr(access, "REPEAT_SECONDS", 0)
    assert later.join(link).status_code == 400


def test_a_second_device_that_only_opened_hints_costs_no_code_and_no_hints(app, edit_lesson):
    edit_lesson("[Start with the sum.]", "[One, Two, Three]")
    laptop, phone = Person(app), Person(app)
    laptop.act("code", "average", action="hint", code="mine = 1")
    form = form_of(phone.get("/lessons/demo/code").text, "average")
    for _ in range(3):
        phone.post(form.url, data=form.data(action="hint"))
    phone.join(laptop.device_link())
    page = laptop.get("/lessons/demo/code").text
    assert form_of(page, "average").fields["code"] == ["mine = 1"]
    assert "Hint 3 of 3" in page


def test_linking_to_another_record_leaves_the_first_its_work(app):
    a, phone, c = Person(app), Person(app), Person(app)
    a.answer("1")
    c.answer("2")
    phone.join(a.device_link())
    phone.join(link := c.device_link())
    assert (a.answers(), c.answers()) == (["1"], ["1", "2"])
    a.join(link)
    assert c.answers() == ["1", "2"]


def test_a_private_link_outlives_a_reload_and_a_stale_tab(app):
    laptop, phone = Person(app), Person(app)
    laptop.answer("1")
    made = laptop.post("/me/link")
    assert made.request.method == "GET"
    phone.join(re.search(r'id="new-link" value="([^"]+)"', made.text)[1])
    assert "new-link" not in laptop.get(made.url).text
    assert laptop.post("/me/link").status_code == 409
    assert phone.answers() == ["1"]
    laptop.post("/me/link", data={"replace": ""})
    assert phone.answers() == []
