"""Which rows are people already in the class, and what an import then does."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.classes.enrolment import NEW, SAME, SKIP, ClassChangedError, Decisions, plan_import
from app.classes.roster import Details, Person, RosterError
from app.classes.roster_file import read_roster
from app.db.models import RecordsError
from tests.classes.test_roster import EXPORTS

FULL = "Name,Email,Student ID\n"


def rows(text):
    return read_roster(text.encode()).people


def as_members(people):
    return [Person(f"p{n}", "class", details, False, False) for n, details in enumerate(people)]


def plan(before, after):
    return plan_import(rows(after), as_members(plan_import(rows(before), []).added.values()))


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ("Name,ID\nAda,007", "Name,ID\nAda,7", {}),
        ("Name,Email\nAda,a@x.edu", "Email\nA@X.edu", {}),
        ("Name\nAda Ray", "Name,Email\nAda Ray,a@x.edu", {"email": "a@x.edu"}),
        ("Email\na@x.edu", "Name,Email\nAda,a@x.edu", {"name": "Ada"}),
        ("Name,Email\nAda Ray,a@x.edu", "Name,Email\nAda J Ray,a@x.edu", {"name": "Ada J Ray"}),
        (FULL + "Ada Byron,a@x.edu,1", FULL + "Ada King,a@x.edu,1", {"name": "Ada King"}),
        (FULL + "Ada,a@x.edu,1", FULL + "Ada,b@x.edu,1", {"email": "b@x.edu"}),
        ("Name,Email\nAda Ray,ar@x.edu", "Name,Username\nAda Ray,ar", {"username": "ar"}),
        (
            "Student Name,Student ID,Student SIS ID,Email\nAda Ray,77,013,ada.ray@x.edu",
            'Student,ID,SIS User ID,SIS Login ID\n"Ray, Ada",77,013,ar@x.edu',
            {"username": "ar@x.edu"},
        ),
        (
            "Student Name,Student ID,Student SIS ID,Email\nAda Ray,77,,ada.ray@x.edu",
            'Student,ID,SIS User ID,SIS Login ID\n"Ray, Ada",77,,ar',
            {"username": "ar"},
        ),
    ],
)
def test_a_clear_match_lists_what_it_changes(before, after, changes):
    assert plan(before, after).matched[2].changes == changes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FULL + "Aaa Smith,s@x.edu,001", FULL + "Bbb Smith,s@x.edu,777"),
        ("Name,Email\nAna de Sa,s@x.edu", "Name,Email\nRui de Melo,s@x.edu"),
        ("Student ID,Email\n1,a@x.edu\n2,b@x.edu", "Student ID,Email\n1,b@x.edu\n2,a@x.edu"),
        ("Student ID,Name\n1,Ada", "Student ID,Name\n1,Abe\n2,Ada"),
        ("Name,Student ID\nLi Wei,1", "Name,Student ID\nLi Wei,2"),
        ("Name,Student ID\nLi Wei,1", "Name,Email\nLi Wei,a@x.edu"),
        ("Name,Student ID\nLi Wei,1\nLi Wei,2", "Name\nLi Wei"),
        ("Name\nLi Wei", "Name,Email\nLi Wei,a@x.edu\nLi Wei,b@x.edu"),
        ("Name,Email\nCy,cy@x.eud", "Name,Email\nCy,cy@x.edu"),
        (FULL + "Ann,a@x.edu,1\nBob,b@x.edu,2", FULL + "Bob,a@x.edu,2"),
        ("Name\nAda", "Name\nLi Wei\nLi Wei"),
        ("Name\nAda", "Name,Email\nBob,x@x.edu\nCy,x@x.edu"),
    ],
)
def test_a_doubtful_row_waits_for_the_instructor(before, after):
    found = plan(before, after)
    assert list(found.doubtful) == list(rows(after))
    with pytest.raises(RosterError, match="Decide what to do with row 2"):
        found.resolve(Decisions())


def test_ids_that_only_number_the_rows_move_nobodys_email():
    found = plan("ID,Email\n1,b@x.edu\n2,c@x.edu", "ID,Email\n1,a@x.edu\n2,b@x.edu\n3,c@x.edu")
    assert found.resolve(Decisions()) == ({2: Details("a@x.edu", "a@x.edu")}, [])


def test_a_namesake_is_new_when_both_are_listed():
    found = plan("Name,Email\nLi Wei,a@x.edu", "Name,Email\nLi Wei,b@x.edu\nLi Wei,a@x.edu")
    assert (list(found.added), list(found.matched)) == ([2], [3])


def test_siblings_who_share_an_email_are_asked_about_only_once():
    both = rows(FULL + "Aaa Smith,s@x.edu,001\nBbb Smith,s@x.edu,777")
    added, _ = plan_import(both, []).resolve(Decisions(other_doubts=NEW))
    assert list(plan_import(both, as_members(added.values())).matched) == [2, 3]


def test_two_rows_cannot_be_one_person():
    found = plan("Name\nLi Wei", "Name,Email\nLi Wei,a@x.edu\nLi Wei,b@x.edu")
    with pytest.raises(RosterError, match="Rows 2 and 3 cannot both be Li Wei"):
        found.resolve(Decisions(other_doubts=SAME))
    added, [changed] = found.resolve(Decisions({3: "p0"}, other_doubts=NEW))
    assert (list(added), changed.details.email) == ([2], "b@x.edu")


def test_one_person_in_every_platforms_export_is_one_person():
    members = as_members(rows(EXPORTS["brightspace"][0]).values())
    for name, (text, _) in EXPORTS.items():
        assert len(plan_import(rows(text), members).matched) == 1, name


PEOPLE = st.lists(
    st.builds(
        Details,
        st.sampled_from(["Li", "Li Wei", "Wei, Li", "Ada Wei"]),
        st.sampled_from(["", "a@x.edu", "b@x.edu"]),
        st.sampled_from(["", "1", "01", "2"]),
        st.sampled_from(["", "a", "b@x.edu"]),
    ),
    max_size=5,
)


@settings(derandomize=True, database=None, deadline=None)
@given(PEOPLE, PEOPLE)
def test_no_two_rows_are_one_person_and_order_plays_no_part(known, listed):
    numbered, members = dict(enumerate(listed, 1)), as_members(known)
    found = plan_import(numbered, members)
    assert sorted([*found.added, *found.matched, *found.doubtful]) == list(numbered)
    matched = [match.person for match in found.matched.values()]
    offered = {match.person for row in found.doubtful.values() for match in row.candidates}
    assert sorted(p.id for p in [*matched, *offered, *found.missing]) == [p.id for p in members]
    backwards = plan_import(dict(reversed(numbered.items())), members[::-1])
    assert (backwards.added, backwards.matched) == (found.added, found.matched)
    assert found.resolve(Decisions(other_doubts=SKIP))[0] == found.added


def test_an_import_is_refused_if_the_class_changes_at_the_last_moment(records):
    class_id = records.classes.create("Stats")
    records.classes.enrol(class_id, {1: Details("Ada")})
    with pytest.raises(ClassChangedError):
        records.classes.enrol(class_id, {1: Details("Ada")}, previewed=[])
    records.classes.delete(class_id)
    with pytest.raises(ClassChangedError):
        records.classes.enrol(class_id, {1: Details("Ada")})


def test_an_import_that_fails_part_way_changes_nothing(records):
    class_id = records.classes.create("Stats")
    records.classes.enrol(class_id, {1: Details("Ada")})
    [ada] = records.classes.people(class_id)
    unstorable = replace(ada, details=Details(None))
    with pytest.raises(RecordsError):
        records.classes.enrol(class_id, {2: Details("Bob")}, [unstorable], [ada])
    assert records.classes.people(class_id) == [ada]
