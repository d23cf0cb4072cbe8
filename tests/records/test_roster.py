from contextlib import closing

import pytest

from app.records.roster import Details, RosterError, read_roster
from app.records.store import Records
from app.settings import Settings

ADA = Details("Ada Núñez", "ada@example.edu", "00123")
EXPORTS = {
    "spreadsheet": ("Name,Email,Student ID\nAda Núñez,ada@example.edu,00123\n,,\n", ADA),
    "titled": (
        "Name:;Stats 101\nSpring term\n\nStudent no.;Surname;Forename;E-mail\n"
        '="00123"; Núñez ;Ada;ada@example.edu\n',
        ADA,
    ),
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (501),Current Score\n"
        ",,,,,Manual Posting,\n"
        "    Points Possible,,,,,10.00,(read only)\n"
        '"Núñez, Ada",77,00123,ada@example.edu,A,9.00,90\n'
        '"Student, Test",78,,4f2a9c,A,,\n',
        Details("Núñez, Ada", "ada@example.edu", "00123", "ada@example.edu"),
    ),
    "moodle": (
        '"First name","Last name","ID number",Institution,"Email address","Quiz: One (Real)"\n'
        "Ada,Núñez,00123,,ada@example.edu,-\n",
        ADA,
    ),
    "blackboard": (
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: 0 Score] |81"\n'
        '"Núñez"\t"Ada"\t"anunez"\t"00123"\t""\n',
        Details("Ada Núñez", "", "00123", "anunez"),
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
        "#00123,#anunez,Núñez,Ada,ada@example.edu,#\n",
        Details("Ada Núñez", "ada@example.edu", "00123", "anunez"),
    ),
    "classroom": (
        "Last Name,First Name,Email Address,Essay\nDate,,,1-Oct\nPoints,,,100\n"
        "Núñez,Ada,ada@example.edu,90\n",
        Details("Ada Núñez", "ada@example.edu"),
    ),
    "german": (
        "Name;Vorname;Matrikelnummer;E-Mail-Adresse\nNúñez;Ada;00123;ada@example.edu\n",
        ADA,
    ),
    "whole and first name": ("Name,First name\nAda Núñez,Ada\n", Details("Ada Núñez")),
    "pandas": (",name,id\n0,Ada Núñez,123.0\n", Details("Ada Núñez", "", "123")),
    "no headings": ("00123\tAda Núñez\tada@example.edu\n", ADA),
    "mail client": ("Ada Núñez <ada@example.edu>\n", Details("Ada Núñez", "ada@example.edu")),
    "only emails": ("ada@example.edu\n", Details("ada@example.edu", "ada@example.edu")),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("export", EXPORTS)
def test_a_roster_is_read_as_it_is_exported(export, encoding):
    text, person = EXPORTS[export]
    roster = read_roster(text.replace("\n", "\r\n").encode(encoding))
    assert list(roster.people.values()) == [person]


def test_rows_that_are_left_out_are_named():
    skipped = read_roster(EXPORTS["canvas"][0].encode()).skipped
    assert list(skipped) == [2, 3, 5]
    assert skipped[3].startswith("Points Possible")


def test_the_first_name_in_a_bare_list_is_not_taken_for_a_heading():
    assert len(read_roster(b"Ada Nunez\nBob Ray\nNull\n").people) == 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "nothing in this file"),
        (b"Name,Email\n", "nobody below the headings"),
        (b"PK\x03\x04...", "Save it as CSV"),
        (b"Name,Email\nNunez, Ada,ada@example.edu\n", "Row 2 has more values"),
        (b"Name,Email\nAda,ada at example\n", "Row 2 has 'ada at example' as an email"),
        (b"Name,ID\nAda,1.23457E+11\n", "a spreadsheet has rounded"),
        (b"Ada,Nunez\nBob,Ray\n", "Put headings"),
        (b'Name,Email\n"Ada,a@example.edu\nBob,b@example.edu\n', "unclosed double quote"),
        (b"Name\n" + b"Ada\n" * 10_001, "up to 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_roster_is_refused_with_its_cause(data, cause):
    with pytest.raises(RosterError, match=cause):
        read_roster(data)


@pytest.fixture
def enrol(tmp_path):
    """Imports rosters in turn, and gives who is then in the class."""
    with closing(Records(Settings(data=tmp_path))) as records:
        class_id = records.classes.create("Stats")

        def enrol(*texts):
            for text in texts:
                records.classes.enrol(class_id, read_roster(text.encode()).people)
            return [person.details for person in records.classes.people(class_id)]

        yield enrol


def test_one_person_in_every_platforms_export_is_enrolled_once(enrol):
    assert len(enrol(*(text for text, _ in EXPORTS.values()))) == 1


def test_importing_again_adds_the_new_and_drops_nobody(records):
    class_id = records.classes.create("Stats")
    records.classes.enrol(class_id, {1: ADA, 2: Details("Bob", "bob@example.edu")})
    ada = records.classes.people(class_id)[0].id
    again = {1: Details("Cy"), 2: Details("Ada Ray", "ADA@example.edu")}
    assert records.classes.enrol(class_id, again) == (1, 1)
    assert records.classes.person(ada).details == Details("Ada Ray", "ADA@example.edu", "00123")
    assert records.classes.get(class_id).size == 3


def test_an_id_that_lost_its_zeros_is_the_same_id(enrol):
    assert enrol("Name,ID\nAda,007", "Name,ID\nAda,7") == [Details("Ada", "", "007")]


def test_namesakes_with_their_own_emails_are_two_people(enrol):
    assert (
        len(enrol("Name,Email\nLi Wei,a@x.edu", "Name,Email\nLi Wei,b@x.edu\nLi Wei,a@x.edu")) == 2
    )


def test_a_namesake_with_an_id_of_their_own_can_join_alone(enrol):
    assert len(enrol("Name,ID\nLi Wei,1", "Name,ID\nLi Wei,2")) == 2


def test_someone_listed_once_for_each_group_is_one_person(enrol):
    assert len(enrol("Name,Email,Group\nAda,a@x.edu,1\nAda,a@x.edu,2")) == 1


@pytest.mark.parametrize(
    ("before", "text", "cause"),
    [
        ("Name\nAda", "Name\nBob\nLi Wei\nLi Wei", "more than one person is called Li Wei"),
        ("Name\nAda", "Name,Email\nBob,x@x.edu\nCy,x@x.edu", "Rows 2 and 3 have the same email"),
        ("ID,Name\n1,Ada", "ID,Name\n1,Abe\n2,Ada", "Abe the ID of Ada"),
        ("Name\nLi Wei", "Name,Email\nLi Wei,a@x.edu\nLi Wei,b@x.edu", "could both be Li Wei"),
        ("Name,Email\nCy,cy@x.eud", "Name,Email\nCy,cy@x.edu", "with another email"),
        ("Name,ID\nLi Wei,1\nLi Wei,2", "Name\nLi Wei", "more than one person"),
    ],
)
def test_a_doubtful_match_is_refused_and_changes_nothing(enrol, before, text, cause):
    people = enrol(before)
    with pytest.raises(RosterError, match=cause):
        enrol(text)
    assert enrol() == people


def test_a_row_with_two_peoples_identifiers_is_refused(enrol):
    before = enrol("Name,Email,Student ID\nAnn,a@x.edu,1\nBob,b@x.edu,2")
    with pytest.raises(RosterError, match="the email of Ann and the ID of Bob"):
        enrol("Name,Email,Student ID\nBob,a@x.edu,2")
    assert enrol() == before


def test_a_known_email_may_change_part_of_a_name_but_not_all_of_it(enrol):
    assert (
        enrol("Name,Email\nAda Byron,a@x.edu", "Name,Email\nAda King,a@x.edu")[0].name == "Ada King"
    )
    with pytest.raises(RosterError, match="Bob Other the email of Ada King"):
        enrol("Name,Email\nBob Other,a@x.edu")
