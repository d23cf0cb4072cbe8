import time
from datetime import UTC, datetime

import pytest

from tests.classes.scene import SOLUTION, THE_SUM, Instructor, sheet, text_of
from tests.support import forms_in


@pytest.fixture
def options(database_url):
    return {"database_url": database_url}


@pytest.fixture
def worked(teacher):
    """Ada finishes, Bob stops at the questions, and Cy never comes."""
    ada, bob = teacher.learner("Ada"), teacher.learner("Bob")
    ada.visit("intro", "questions", "code")
    bob.visit("intro", "questions")
    ada.pick("The mean")
    for answer in ("1", "1", "0.5"):
        ada.answer(answer)
    ada.submit(THE_SUM)
    for action in ("hint", "solution"):
        ada.submit(THE_SUM, action=action)
    ada.submit(SOLUTION)
    bob.pick("The mode")
    bob.answer("1")
    return teacher


def press(teacher, page, label):
    form = next(form for form in forms_in(page.text) if label in form.buttons)
    return teacher.post(form.url, data=form.data(label))


def test_the_report_says_how_far_the_class_got_and_how_it_did(worked):
    assert "Started 2 of 3 Finished 1 Mean score 1.5 of 3" in text_of(worked.get(worked.home))
    report = text_of(worked.get(worked.report))
    for fact in [
        "the largest group (1) stopped at Two questions",
        "1. What a mean is 2 0 2. Two questions 2 1 3. Write it yourself 1 0",
        "Commonest wrong answers Learners The mode 1",
        "Commonest wrong answers Learners 1 2 Median attempts: 2",
        "Commonest mistakes Learners Forgot to divide 1",
        "1 hint, solution opened before passing 1",
        "Cy Not started 0 0",
    ]:
        assert fact in report
    half = worked.get(worked.report).text.partition('id="item-half"')[2].partition("</section>")[0]
    assert "Of 2 who tried, 0 were right first time and 1 in the end" in half


def test_a_learners_page_has_every_attempt_with_its_code_and_help(worked):
    page = text_of(worked.get(worked.page_of("Ada")))
    assert (page.count("Wrong"), page.count("Right")) == (3, 3)
    for fact in ["return x.sum()", "return x.mean()", "1 hint, solution opened", "3 of 3 right"]:
        assert fact in page


def test_the_grade_sheet_has_a_row_for_everyone_absentees_too(worked):
    response = worked.get(f"{worked.home}grades.csv?lesson=demo")
    assert response.content.decode().split("\r\n") == [
        '\ufeff"Name","Email","Student ID","Username","Score","Out of","pick","half","average"',
        '"Ada","ada@example.edu","001","",3,3,1,1,1',
        '"Bob","bob@example.edu","002","",0,3,0,0,0',
        '"Cy","cy@example.edu","003","",0,3,0,0,0',
        "",
    ]
    assert [row["demo (out of 3)"] for row in worked.grades(lesson="")] == ["3", "0", "0"]


def test_a_cut_off_includes_its_last_minute_in_the_instructors_zone(teacher, monkeypatch):
    ada, bob = teacher.learner("Ada"), teacher.learner("Bob")
    deadline = datetime(2020, 1, 31, 22, 59, tzinfo=UTC).timestamp()
    for learner, late in [(ada, 59.9), (bob, 60)]:
        monkeypatch.setattr(time, "time", lambda late=late: deadline + late)
        learner.answer("0.5")
    assert teacher.scores(until="2020-01-31T23:59", offset=60) == {"Ada": 1, "Bob": 0, "Cy": 0}
    assert teacher.scores(until="2020-01-31T23:59") == {"Ada": 1, "Bob": 1, "Cy": 0}
    for query in ("until=Friday", "until=2020-01-31T23:59&offset=99999999999999"):
        assert teacher.get(f"{teacher.home}grades.csv?{query}").status_code == 400


def test_names_and_answers_stay_text_in_pages_and_sheets(app, records):
    names = ["+1", "<script>x</script>", "=1+1", "@SUM(A1)", "{{ 7*7 }}"]
    teacher = Instructor(app, records.access.instructor_link(), "\n".join(["Name", *names]))
    teacher.post(f"{teacher.home}rename", data={"name": '<b>"é/😀\r\n'})
    guarded = ["'+1", "<script>x</script>", "'=1+1", "'@SUM(A1)", "{{ 7*7 }}"]
    assert [row["Name"] for row in teacher.grades()] == list(teacher.links) == guarded
    learner = teacher.learner(names[1])
    learner.submit("raise ValueError('<script>x</script>')")
    person = teacher.page_of("&lt;script&gt;x&lt;/script&gt;")
    pages = [teacher.get(path) for path in (teacher.report, f"{teacher.home}roster", person)]
    for page in [*pages, learner.get("/me/")]:
        assert "&lt;script&gt;x" in page.text
        assert "<script>x" not in page.text
        assert "<b>" not in page.text
    assert "{{ 7*7 }}" in pages[0].text


def test_a_corrected_key_is_previewed_and_then_applied(worked, edit_lesson):
    address = f"{worked.report}regrade/half"
    assert "nothing to regrade" in worked.get(address).text
    edit_lesson("answer: 0.5", "answer: 1")
    preview = press(worked, worked.get(address), "Preview")
    assert "Ada Unchanged 2 1 Bob Gained 1 0" in text_of(preview)
    assert worked.scores()["Bob"] == 0
    assert "is applied" in press(worked, preview, "Apply the regrade").text
    assert worked.scores() == {"Ada": 3, "Bob": 1, "Cy": 0}
    assert "changed by a regrade" in worked.get(worked.page_of("Bob")).text
    assert 'data-verdict="correct"' in worked.learner("Bob").get("/lessons/demo/questions").text


def test_a_new_test_case_regrades_code(worked, edit_lesson):
    worked.learner("Bob").submit("def average(x):\n    return 3\n")
    assert worked.scores()["Bob"] == 1
    edit_lesson("        mistakes:", "          - given: x = [4]\n        mistakes:")
    preview = press(worked, worked.get(f"{worked.report}regrade/average"), "Preview")
    press(worked, preview, "Apply the regrade")
    assert worked.scores() == {"Ada": 3, "Bob": 0, "Cy": 0}


def test_a_preview_is_not_applied_once_the_lesson_has_changed_again(worked, edit_lesson):
    edit_lesson("answer: 0.5", "answer: 1")
    preview = press(worked, worked.get(f"{worked.report}regrade/half"), "Preview")
    edit_lesson("answer: 0.5", "answer: 2")
    assert press(worked, preview, "Apply the regrade").status_code == 409
    assert worked.scores() == {"Ada": 3, "Bob": 0, "Cy": 0}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[The mean, The median, The mode]", "[The mode, The mean, The median]"),
        (
            "sections:\n",
            "sections:\n  - {id: new, title: New, blocks: [{type: prose, text: Hi}]}\n",
        ),
    ],
    ids=["reorder options", "insert a section"],
)
def test_an_edit_under_a_working_class_changes_no_answers_meaning(worked, edit_lesson, old, new):
    edit_lesson(old, new)
    assert "Commonest wrong answers Learners The mode 1" in text_of(worked.get(worked.report))
    preview = press(worked, worked.get(f"{worked.report}regrade/pick"), "Preview")
    assert "No verdict changes" in preview.text
    assert worked.learner("Bob").get("/lessons/demo/").url.path == "/lessons/demo/questions"


def test_attempts_at_a_deleted_question_are_kept_and_no_longer_scored(worked, edit_lesson):
    edit_lesson("id: half", "id: another")
    late = worked.learner("Bob").answer("0.25")
    assert (late.status_code, "0.25" in late.text) == (410, True)
    assert "No longer in the lesson half" in text_of(worked.get(worked.page_of("Ada")))
    assert worked.scores()["Ada"] == 2
    edit_lesson("id: half", "id: half")
    assert worked.scores()["Ada"] == 3


def test_a_key_that_was_refused_is_mentioned_where_it_would_be_regraded(app, worked, write_lesson):
    write_lesson("title: [")
    app.extensions["services"].library.refresh()
    for page in (worked.report, f"{worked.report}regrade/half"):
        assert "demo has errors" in text_of(worked.get(page))


def test_no_grades_are_given_without_a_lesson_that_is_broken(app, teacher, write_lesson):
    write_lesson("title: [", "second")
    app.extensions["services"].library.refresh()
    assert "second has errors" in text_of(teacher.get(teacher.home))
    assert teacher.get(f"{teacher.home}grades.csv").status_code == 503
    assert sheet(teacher.get(f"{teacher.home}grades.csv?lesson=demo"))


def test_changes_that_leave_little_to_see_are_acknowledged(teacher):
    ada, sure = teacher.page_of("Ada"), {"sure": "on"}
    for address, fields, said in [
        (ada, {"name": "Ada"}, "Saved."),
        (f"{ada}/link/revoke", {}, "stopped working"),
        (f"{ada}/erase", sure, "The learner is erased"),
        (f"{teacher.home}links/revoke", sure, "stopped working"),
        (f"{teacher.home}delete", sure, "The class is erased"),
    ]:
        assert said in teacher.post(address, data=fields).text
