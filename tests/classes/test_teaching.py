import time
from datetime import UTC, datetime

from tests.classes.scene import Instructor, sheet, text_of
from tests.classes.working import options, worked
from tests.support import eighty

__all__ = ["options", "worked"]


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
    offsets = (f"until=2020-01-31T23:59&offset={text}" for text in ("9" * 14, "+01:00"))
    for query in ("until=Friday", *offsets):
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


def test_a_sheet_with_a_cut_off_records_it_after_the_usual_columns(worked):
    query = {"lesson": "demo", "until": "2030-01-31T23:59", "offset": -210}
    response = worked.get(f"{worked.home}grades.csv", params=query)
    assert "grades-until-2030-01-31-2359.csv" in response.headers["Content-Disposition"]
    assert [list(row.items()) for row in sheet(response)] == [
        [*row.items(), ("Cut-off", "2030-01-31T23:59-03:30")] for row in worked.grades()
    ]


def test_someone_who_has_dropped_is_left_out_unless_asked_for(worked, records):
    ada = worked.page_of("Ada")
    records.classes.drop(records.classes.person(ada.rpartition("/")[2]))
    for address in (worked.home, worked.report):
        page = text_of(worked.get(address))
        assert "Started 1 of 2 Finished 0 Mean score 0.0 of 3" in page
        assert "leaves out 1 dropped learner" in page
        assert [fact for fact in ("Ada", "Forgot to divide", "1 hint") if fact in page] == []
    assert worked.scores() == worked.scores(lesson="") == {"Bob": 0, "Cy": 0}
    everyone = [(row["Name"], row["Score"], row["Dropped"]) for row in worked.grades(dropped="on")]
    assert everyone == [("Ada", "3", "yes"), ("Bob", "0", "no"), ("Cy", "0", "no")]
    assert "3 of 3 right" in text_of(worked.get(ada))


def test_no_instructor_link_is_made_for_a_mistyped_data_folder(tmp_path):
    done = eighty("instructor", "--data", tmp_path / "typo")
    assert (done.returncode, done.stdout, "no records" in done.stderr) == (1, "", True)
    assert not (tmp_path / "typo").exists()
