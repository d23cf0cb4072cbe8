import pytest

from app.classes.roster import Details, RosterError
from app.classes.roster_file import ReadOptions, read_roster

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
        Details("Núñez, Ada", "", "00123", "ada@example.edu"),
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
    "canvas class roster": (
        "Student Name,Student ID,Student SIS ID,Email,Section Name\n"
        "Ada Núñez,77,00123,ada@example.edu,A\n",
        ADA,
    ),
    "spanish moodle": (
        'Nombre,Apellido(s),"Número de ID","Dirección de correo"\n'
        "Ada,Núñez,00123,ada@example.edu\n",
        ADA,
    ),
    "longer headings": (
        "Student First Name,Student Last Name,Parent Email,University Email,Student #\n"
        "Ada,Núñez,home@example.org,ada@example.edu,00123\n",
        ADA,
    ),
    "sortable name": (
        '"Last Name, First Name",Contact\n"Núñez, Ada",ada@example.edu\n',
        Details("Núñez, Ada", "ada@example.edu"),
    ),
    "number and name": ("Student #,Student\n00123,Ada Núñez\n", Details("Ada Núñez", "", "00123")),
    "assignment called email": (
        "Student,SIS User ID,Email (4411)\nAda Núñez,00123,complete\n",
        Details("Ada Núñez", "", "00123"),
    ),
    "unlisted language": ("Nimi,Osoite,Numero\nAda Núñez,ada@example.edu,00123\n", ADA),
    "row numbers": ("ID,Name\n1,Ada Núñez\n", Details("Ada Núñez")),
    "whole and first name": ("Name,First name\nAda Núñez,Ada\n", Details("Ada Núñez")),
    "pandas": (",name,id\n0,Ada Núñez,123.0\n", Details("Ada Núñez", "", "123")),
    "two names and no headings": ("Ada,Núñez,ada@example.edu,00123\n", ADA),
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
    with_roles = read_roster(b"Ada,Student\nBob,Student\nCy,Student\n").people
    assert list(with_roles.values()) == [Details("Ada"), Details("Bob"), Details("Cy")]


@pytest.mark.parametrize(
    ("identifiers", "expected"),
    [
        (("Ada Nunez", "Bob Ray"), [Details("Ada Nunez", username="an"), Details("Bob Ray")]),
        (("a@x.edu", "b@x.edu"), [Details("ada", "a@x.edu", "", "an"), Details(*["b@x.edu"] * 2)]),
        (("101", "102"), [Details("ada", "", "101", "an"), Details("102", "", "102")]),
    ],
)
def test_github_classroom_keeps_those_who_have_no_account_yet(identifiers, expected):
    text = "identifier,github_username,github_id,name\n{},an,4026,ada\n{},,,\n".format(*identifiers)
    assert list(read_roster(text.encode()).people.values()) == expected


def test_a_lone_name_is_a_person_and_a_lone_note_is_not():
    roster = read_roster(b"Name,Email\nAda,a@x.edu\nBob Ray\nCy,c@x.edu\nPrinted on 3 May\n---")
    assert (list(roster.people), list(roster.skipped)) == ([2, 3, 4], [5, 6])


def test_someone_listed_once_for_each_group_is_one_person():
    roster = read_roster(b"Name,Email,Group\nAda,a@x.edu,1\nAda,a@x.edu,2")
    assert (list(roster.people), roster.skipped) == ([2], {3: "Ada again, as in row 2"})


def test_the_instructors_choices_replace_the_guesses():
    data = "Kto,Ile,Email\nŁucja Żak,9,l@x.edu\n".encode("cp1250")
    options = ReadOptions("cp1250", columns={"name": 0, "email": None})
    assert read_roster(data, options).people == {2: Details("Łucja Żak")}
    assert list(read_roster(b"Nimi\nAda\n", ReadOptions(heading_line=1)).people) == [2]
    assert list(read_roster(b"Nom\nAda\n", ReadOptions(heading_line=0)).people) == [1, 2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Name,Email\n", "nobody below the headings"),
        (b"Name,Email\nNunez, Ada,ada@example.edu\n", "Row 2 has more values"),
        (b"Name,Email\nAda,ada at example\n", "Row 2: “ada at example” is not an email"),
        (b"Name,ID\nAda,1.23457E+11\n", "spreadsheet has rounded"),
        (b"Name\n" + b"a" * 201, "over 200 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_row_that_cannot_be_right_is_named(data, cause):
    [problem] = read_roster(data).problems
    assert cause in problem


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "nothing in this file"),
        (b"PK\x03\x04...", "Save it as CSV"),
        (b'Name,Email\n"Ada,a@example.edu\nBob,b@example.edu\n', "unclosed double quote"),
        (b"Name\n" + b"Ada\n" * 10_001, "up to 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(data, cause):
    with pytest.raises(RosterError, match=cause):
        read_roster(data)
