"""What an author writes is what a learner sees."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from app.files import LESSONS
from app.loader.folders import lesson_files
from app.loader.load import load_lesson
from app.loader.schema import schema_text
from tests.lessons import lesson_with, text_of


@pytest.fixture
def block_of(write_lesson):
    return lambda *text: (
        load_lesson(write_lesson(lesson_with(*text)) / "demo").sections[0].blocks[0]
    )


@pytest.fixture
def html_of(block_of):
    return lambda text: block_of(f"- |\n  {text}", "values: {x: [0.25, 0.5]}\n").text.html


def test_options_stay_as_typed(block_of):
    block = block_of(
        "- {type: choice, id: q, prompt: x, answer: No, options: [Yes, No, on, 0.10, 1:30, null]}"
    )
    assert [option.text.html for option in block.options] == [
        "Yes",
        "No",
        "on",
        "0.10",
        "1:30",
        "null",
    ]


def test_quoted_words_in_a_list_are_text_and_quoted_code_is_code(block_of):
    head = "values: {pets: ['cat', 'sea lion'], x: [1, 'max([2, 3])']}\n"
    assert block_of("- So {= pets[1] } {= x }", head).text.text == "So sea lion [1, 3]"


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\frac{1}{2}", "1/2"),
        (r"\sqrt{x^2}", "√(x^2)"),
        (r"\frac{a+b}{x_2} < \text{a b}", "(a+b)/x_2<a b"),
    ],
)
def test_maths_keeps_its_meaning_as_plain_text(block_of, latex, plain):
    assert block_of(f"- ${latex}$").text.text == plain


def test_aligned_maths_becomes_a_table(html_of):
    assert html_of(r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$").count("<mtr>") == 2


def test_a_tolerance_is_a_number_and_a_comment_is_a_comment(block_of):
    block = block_of(
        "- type: number\n  id: q  # Keep.\n  prompt: x\n  answer: 1\n  tolerance: 1e-3 # Fine."
    )
    assert block.tolerance == 0.001


@pytest.mark.parametrize("money", ["$5 or $50", "$5, $6", "$5/$6", "5$ or 6$"])
def test_money_stays_money_beside_maths(html_of, money):
    html = html_of(f"Pay {money} if $p_i$ is high.")
    assert f"Pay {money} if <math" in html
    assert html.count("<math") == 1


@pytest.mark.parametrize(
    ("mark", "shown"),
    [
        ("{= mean(x) }", "0.375"),
        ("{= x }", "[0.25, 0.5]"),
        ("{= x :list}", "0.25, 0.5"),
        ("{= x :sum}", "0.25 + 0.5"),
        ("{= -x :sum}", "-0.25 + (-0.5)"),
        ("{= x[1] :.3f}", "0.500"),
        ("{= x[0:1] :.0%}", "25%"),
        ("{= x[0] * 2 } and {= x[1] * 2 }", "0.5 and 1"),
        ("`{= x }`", "{= x }"),
        ("${= x[0] :.0%}$", "25 %"),
    ],
)
def test_marks_are_computed(html_of, mark, shown):
    assert text_of(html_of(mark)) == shown


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        r"$\text{<script>alert(1)</script>}$",
        r"$\text{&lt;img src=x onerror=alert(1)&gt;}$",
        "[x](javascript:alert(1))",
    ],
)
def test_lesson_text_cannot_become_markup(html_of, text):
    html = html_of(text)
    assert "alert(1)" in text_of(html)
    assert not any(tag in html for tag in ("<script", "<img", "<a "))


def test_lesson_text_is_no_template(html_of):
    assert "{{ 7*7 }} {% raw %}" in html_of("{{ 7*7 }} {% raw %}")


@pytest.mark.parametrize(
    ("encoding", "line_end", "title"),
    [
        ("utf-8-sig", "\r\n", "Größe 日本語 مرحبا"),
        ("utf-16", "\r\n", "Größe 日本語"),
        ("cp1252", "\r\n", "Größe – café"),
        ("utf-8", "\r", "−1"),
    ],
)
def test_a_lesson_is_the_same_however_it_was_saved(write_lesson, encoding, line_end, title):
    text = lesson_with("- |\n  Two\n  lines").replace("Demo", title)
    folder = write_lesson(text) / "demo"
    clean = load_lesson(folder)
    (folder / "lesson.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert (load_lesson(folder).title, load_lesson(folder).version) == (title, clean.version)


def test_data_columns_become_values_and_count_towards_the_version(write_lesson):
    folder = write_lesson(lesson_with("- So {= sum(height_cm) }", "data: [d.csv]\n")) / "demo"
    (folder / "d.csv").write_text("name,height cm\na,1\nb,2\n")
    before = load_lesson(folder)
    (folder / "d.csv").write_text("name,height cm\na,1\nb,5\n")
    assert before.sections[0].blocks[0].text.text == "So 3"
    assert load_lesson(folder).version != before.version


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(schema_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("file", lesson_files(LESSONS), ids=lambda file: file.parent.name)
def test_shipped_lessons_fit_the_schema_as_an_editor_reads_them(validator, file):
    assert [e.message for e in validator.iter_errors(YAML(typ="safe").load(file))] == []


def test_the_schema_describes_every_field(validator):
    models = [validator.schema, *validator.schema["$defs"].values()]
    fields = [item for model in models for item in model["properties"].items()]
    assert [name for name, field in fields if "description" not in field] == []


@pytest.mark.parametrize(
    "block", ["{type: prose, txet: x}", "{type: nope}", "{type: choice, id: q}"]
)
def test_the_schema_finds_mistakes(validator, block):
    assert not validator.is_valid(YAML(typ="safe").load(lesson_with(f"- {block}")))
