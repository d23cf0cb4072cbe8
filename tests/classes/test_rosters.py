"""Making a class, importing its roster, and people who leave, all without JavaScript."""

import pytest

from tests.classes.scene import ROSTER, Person, sheet, text_of
from tests.support import forms_in
from tests.tables.test_workbooks import book_of, saved

APPLY = "Apply the import"
HEADINGS = "Name,Email,Student ID\n"


@pytest.fixture
def options(database_url):
    return {"database_url": database_url}


def names(teacher):
    return list(teacher.scores())


def id_of(teacher, name):
    return teacher.page_of(name).rpartition("/")[2]


def test_sending_make_class_twice_makes_one_class(teacher, records):
    home = teacher.get("/teach/")
    made = [teacher.press(home, "Make class", name=name).url for name in ("One", "One", "Two")]
    assert made[0] == made[1] != made[2]
    assert len(records.classes.all()) == 3


def test_a_class_can_be_renamed_and_erased(teacher, records):
    ada = id_of(teacher, "Ada")
    teacher.post(f"{teacher.page_of('Ada')}/drop")
    assert teacher.post(f"{teacher.home}rename", data={"name": " "}).status_code == 400
    teacher.post(f"{teacher.home}rename", data={"name": "Spring"})
    assert teacher.post(f"{teacher.home}delete").status_code == 400
    assert "Spring 2 learners" in text_of(teacher.get("/teach/"))
    teacher.post(f"{teacher.home}delete", data={"sure": "on"})
    assert (teacher.get(teacher.home).status_code, records.classes.person(ada)) == (404, None)


def test_a_preview_lists_everything_and_changes_nothing(teacher):
    before = teacher.grades()
    preview = teacher.preview(HEADINGS + "Ada,ray@example.edu,001\nBo,bob@example.edu,9\nDi,,")
    for fact in [
        "To decide 1 To add 1 To change 1 Missing 1",
        "Email changes from ada@example.edu to ray@example.edu",
        "This is Bob",
        "1 to add Di",
    ]:
        assert fact in text_of(preview)
    assert teacher.press(preview, APPLY).status_code == 400
    assert teacher.grades() == before


@pytest.mark.parametrize(
    ("decision", "scores"),
    [
        ("same", {"Ada": 0, "Bo": 1, "Cy": 0}),
        ("new", {"Ada": 0, "Bo": 0, "Bob": 1, "Cy": 0}),
        ("skip", {"Ada": 0, "Bob": 1, "Cy": 0}),
    ],
)
def test_a_decision_is_carried_out_once_however_often_it_is_sent(teacher, decision, scores):
    teacher.learner("Bob").answer("0.5")
    preview = teacher.preview(HEADINGS + "Bo,bob@example.edu,777")
    chosen = {"row-2": id_of(teacher, "Bob") if decision == "same" else decision}
    for _ in range(2):
        assert "The roster is imported" in teacher.press(preview, APPLY, **chosen).text
        assert teacher.scores() == scores


def test_a_preview_is_not_applied_once_the_class_has_changed(teacher):
    preview = teacher.preview(ROSTER + "Di,di@example.edu,")
    teacher.post(teacher.page_of("Ada"), data={"name": "Ada Ray", "email": "ada@example.edu"})
    again = teacher.press(preview, APPLY)
    assert (again.status_code, names(teacher)) == (409, ["Ada Ray", "Bob", "Cy"])
    assert "Name changes from Ada Ray to Ada" in text_of(again)
    teacher.learner("Bob")  # Signing in is no change to the roster.
    teacher.press(again, APPLY, keep="2:name")
    assert names(teacher) == ["Ada Ray", "Bob", "Cy", "Di"]


def test_columns_that_were_changed_are_previewed_before_they_are_applied(teacher):
    preview, chosen = teacher.preview("Name,Known as\nDiana,Di"), {"column-name": "1"}
    again = teacher.press(preview, APPLY, **chosen)
    assert (again.status_code, len(names(teacher))) == (409, 3)
    teacher.press(again, APPLY, **chosen)
    assert names(teacher)[-1] == "Di"


def test_the_encoding_is_shown_and_can_be_changed(teacher):
    preview = teacher.preview("Name\nJosé Müller".encode("mac_roman"))
    assert "choose another encoding: Jos" in text_of(preview)
    unfit = teacher.press(preview, APPLY, encoding="utf_8")
    assert (unfit.status_code, "not in UTF-8" in unfit.text) == (400, True)
    again = teacher.press(unfit, "Update the preview", encoding="mac_roman")
    teacher.press(again, APPLY, encoding="mac_roman")
    assert names(teacher)[3:] == ["José Müller"]


def test_a_workbook_opens_at_its_roster_and_another_sheet_can_be_chosen(teacher):
    book = book_of(["Notes for the spring term"])
    for title, row in [("Monday", ["Di", 123456789012]), ("Friday", ["Ed", 7])]:
        worksheet = book.create_sheet(title)
        worksheet.append(["Name", "Student ID"])
        worksheet.append(row)
    preview = teacher.preview(saved(book))
    assert "only Monday is read" in text_of(preview)
    friday = teacher.press(preview, "Update the preview", worksheet="Friday")
    teacher.press(preview, APPLY)
    teacher.press(teacher.press(friday, APPLY, worksheet="Friday"), APPLY, worksheet="Friday")
    assert [row["Student ID"] for row in teacher.grades()[3:]] == ["123456789012", "7"]


def test_a_bad_row_stops_the_import_until_it_is_fixed_in_place(teacher):
    pasted = "Name\tEmail\nDi\tdi@example.edu\nEd\tnot an address"
    refused = teacher.post(f"{teacher.home}roster", data={"pasted": pasted})
    assert ("Row 3" in refused.text, APPLY in refused.text) == (True, False)
    forced = teacher.press(refused, "Update the preview", action="apply")
    assert (forced.status_code, len(names(teacher))) == (409, 3)
    assert forms_in(refused.text)[0].fields["pasted"] == [pasted]
    fixed = teacher.press(refused, "Update the preview", pasted=pasted.rpartition("\t")[0])
    assert "2 learners were added" in text_of(teacher.press(fixed, APPLY))


def test_odd_choices_end_in_no_traceback(teacher):
    preview = teacher.preview("Name\nDi")
    for name in ("data", "encoding", "worksheet", "headings", "column-name", "row-2", "rows"):
        for value in ("é", "99", "9" * 5000, "-1"):
            assert teacher.press(preview, APPLY, **{name: value}).status_code < 500


@pytest.mark.parametrize("options", [{}])
def test_a_class_holds_exactly_as_many_as_it_says(teacher):
    roster = ROSTER + "".join(f"Learner {n},,\n" for n in range(9_997))
    assert "9,997 learners were added" in text_of(teacher.enrol(roster))
    assert "up to 10,000 people" in teacher.enrol("Name\nOne More").text


def test_late_joiners_get_links_with_their_usernames_and_leavers_get_none(teacher):
    teacher.post(f"{teacher.page_of('Cy')}/drop")
    teacher.enrol("Name,Username\nDi,di7\nEd,ed8", **{"row-3": "skip"})
    links = sheet(teacher.post(f"{teacher.home}links", data={"who": "new"}))
    assert [(row["Name"], row["Username"]) for row in links] == [("Di", "di7")]
    assert teacher.post(f"{teacher.page_of('Cy')}/link").status_code == 409


def test_an_import_drops_and_restores_only_those_who_are_ticked(app, teacher):
    teacher.learner("Cy").answer("0.5")
    cy = id_of(teacher, "Cy")
    teacher.enrol(HEADINGS + "Ada,ada@example.edu,001", drop=cy)
    assert Person(app).join(teacher.links["Cy"]).is_error
    teacher.enrol(ROSTER)
    assert names(teacher) == ["Ada", "Bob"]
    teacher.enrol(HEADINGS + "Cy,cy@example.edu,003", restore=cy, **{"drop-all": "on"})
    assert teacher.scores() == {"Cy": 1}
    teacher.press(teacher.get(teacher.page_of("Ada")), "Restore to the class")
    assert names(teacher) == ["Ada", "Cy"]


def test_edited_details_follow_the_rules_of_an_import(teacher):
    page = teacher.page_of("Ada")
    for email, cause in [
        ("BOB@example.edu", "Bob already has that email"),
        ("ada", "not an email"),
    ]:
        refused = teacher.post(page, data={"name": "Ada", "email": email})
        assert (refused.status_code, cause in refused.text) == (400, True)
    teacher.post(page, data={"name": "Ada Ray", "email": "ray@example.edu"})
    assert teacher.grades()[0]["Email"] == "ray@example.edu"
