"""What an author is told, and where."""

import pytest

from app.content.errors import LessonError
from app.loader.load import load_lesson
from app.loader.source import MAX_BYTES
from tests.lessons import lesson_with

CHOICE = "- type: choice\n  id: q\n  prompt: Well?\n  options: [a, b]\n"
NUMBER = "- type: number\n  id: q\n  prompt: Well?\n"
PIPELINE = "- type: pipeline\n  id: p\n  inputs: [{name: x, label: X, max: 5}]\n"
EXAMPLES = "  examples: [{name: Small, values: {x: [1, 2]}}]\n"


@pytest.fixture
def errors_of(write_lesson):
    def errors(text, sandbox=None):
        with pytest.raises(LessonError) as raised:
            load_lesson(write_lesson(text) / "demo", sandbox)
        return raised.value.errors

    return errors


@pytest.mark.parametrize(
    ("blocks", "line", "words"),
    [
        (CHOICE + "  answer: a\n  answer: b", 11, "already given on line 10"),
        (CHOICE + "  anwser: a", 10, "Did you mean “answer”"),
        (CHOICE + "  answer: c", 10, "No option is called “c”"),
        (CHOICE, 6, "“answer” is missing"),
        (CHOICE.replace("[a, b]", "[a, a]") + "  answer: a", 9, "same text or id"),
        (CHOICE.replace("[a, b]", "[a, {txet: b}]") + "  answer: a", 9, "Did you mean “text”"),
        (CHOICE.replace("id: q", "id: My Q") + "  answer: a", 7, "lower-case letters"),
        (f"{CHOICE}  answer: a\n{CHOICE}  answer: a", 12, "on line 7 is “q” too"),
        ("- type: choise", 6, "Did you mean “choice”"),
        ("- type: prose\n\ttext: Hello", 7, "tab"),
        ("- type: foldout\n  title: Brier: a score\n  text: x", 7, "single quotes"),
        ("- Brier: a score", 6, "after a |"),
        ("- type: prose\n  text: Bin #3 is empty", 7, "leaving “Bin”"),
        ("- type: prose\n  text: Use the # sign", 7, "leaving “Use the”"),
        ('- type: prose\n  text: "$\\frac{a}{b}$"', 7, "garbles \\frac"),
        ('- type: prose\n  text: "2 \\times 3"', 7, "garbles \\times"),
        ('- type: prose\n  text: "$a \\neq b$"', 7, "garbles \\neq"),
        ('- type: prose\n  text: "$\\sum x$"', 7, "single quotes"),
        ("- type: prose\n  text: !important thing", 7, "single quotes"),
        ("- type: prose\n  text: &c and so on", 7, "anchor"),
        ("- type: prose\n  text: *Really* so", 7, "alias"),
        ("- type: prose\n  text: `code` first", 7, "single quotes"),
        ("- type: prose\n  text: 'never closed", 7, "never closed"),
        ("- type: prose\n  text: {= 1 + 1 }", 7, "single quotes"),
        ("- |\n  Fine.\n\n  Then $\\foo$.", 9, "\\foo is not a known command"),
        ("- $\\frac{a}$", 6, "lacks an argument"),
        ("- ${a$", 6, "do not pair up"),
        ("- $80% x$", 6, "\\%"),
        ("- $\\begin{foo}a\\end{foo}$", 6, "“foo” is not known"),
        ("- |\n  Fine.\n  So {= maen(1) }.", 8, "Did you mean “mean”"),
        ("- So {= 0 / 0 }.", 6, "dividing by zero"),
        ("- So \\(z_i\\) it is.", 6, "between dollar signs"),
        ('- "\\ud83d x"', 6, "half a character"),
        ("- So {= mean([1, nan]) }.", 6, "data is missing"),
        ("- Fine.\n- So " + "{= sum(ones(1e6)) } " * 30, 7, "50,000,000 numbers"),
        ("- So {=1} it is.", 6, "a space after"),
        ("- So {= 1 :list :.2f}.", 6, "one format"),
        ("- Raise it: {= 1 }.", 6, "end of a key"),
        ("- {type: prose, text: They rise, all of them}", 6, "a comma ends"),
        ("- {id: two, title: Two, blocks: [Hi]}", 6, "looks like a section"),
        (NUMBER + "  answer: return 1", 9, "Leave out “return”"),
        (NUMBER + "  answer: np.random.randint(1, 6)", 9, "Did you mean “integers”"),
        ("- See [this](onr).", 6, "Did you mean “one”"),
        ("- See [this](lesson.yaml).", 6, "leads nowhere"),
        ("- See ![a cat](cat.png).", 6, "no file “cat.png”"),
        ("- See ![a cat](../../cat.png).", 6, "outside the lesson's folder"),
        ("- See ![it](lesson.yaml).", 6, "not an image"),
        ("- See ![a cat](https://example.org/cat.png).", 6, "another site"),
        ("- {type: callout, guide: true, text: Hi}", 6, "no guide"),
        (NUMBER + "  answer: 1 / 3", 9, "tolerance"),
        (NUMBER + "  answer: [1, 2]", 9, "one finite number"),
        (NUMBER + "  answer: 1\n  tolerance: lots", 10, "not a number"),
        (
            NUMBER + "  answer: 1\n  tolerance: 0.1\n  slips: [{answer: 1.15, feedback: x}]",
            11,
            "overlaps",
        ),
        (
            NUMBER
            + "  draw: {a: 'integers(1, 9)'}\n  answer: a\n  slips: [{answer: a, feedback: x}]",
            11,
            "overlaps",
        ),
        (
            "- {type: text, id: q, prompt: x, answer: Cat, slips: [{answer: cat., feedback: x}]}",
            6,
            "right answer too",
        ),
        ("- {type: order, id: q, prompt: x, steps: [a]}", 6, "from 2"),
        (PIPELINE + "  compute: x + [1, 2, 3]\n" + EXAMPLES, 9, "example “Small”: The shapes"),
        (PIPELINE + "  compute: x\n" + EXAMPLES.replace("2]", "9]"), 10, "at most 5"),
        (PIPELINE + "  compute: x\n" + EXAMPLES.replace("{x:", "{z:"), 10, "exactly: x"),
        (PIPELINE + "  compute: mean(x)\n  captions: {sum(x): y}\n" + EXAMPLES, 10, "No stage"),
        (PIPELINE + "  compute: mean(x)\n  parts: [a, b]\n" + EXAMPLES, 10, "one name for each"),
        ("- {type: reveal, id: r, steps: [a, {blocks: [{type: prose, txet: b}]}]}", 6, "“text”"),
    ],
)
def test_a_mistake_gets_one_error_with_its_line_and_its_fix(errors_of, blocks, line, words):
    [error] = errors_of(lesson_with(blocks))
    assert words in error.message
    assert error.line == line


def test_an_error_reads_file_line_column_message(errors_of):
    [error] = errors_of(lesson_with(CHOICE + "  anwser: a"))
    assert str(error).startswith(f"{error.file}:10:9: “anwser”")


def test_a_value_that_fails_is_one_error_however_often_it_is_used(errors_of):
    [error] = errors_of(lesson_with("- So {= a } and {= b }", "values: {a: e ^ 2, b: a + 1}\n"))
    assert "a ** b" in error.message


def test_errors_of_every_kind_are_reported_at_once(errors_of, sandbox):
    blocks = f"""\
- "$\\\\foo$ and $\\\\baar$"
- {{type: example, id: e, code: print(1), prints: "2"}}
{CHOICE}  answer: a
  answer: c"""
    errors = errors_of(lesson_with(blocks, head="values: {a: maen(1)}\n"), sandbox)
    assert [error.line for error in errors] == [2, 7, 7, 8, 14, 14]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "starts with"),
        ("- a list", "starts with"),
        ("title: a\n---\ntitle: b", "one YAML document"),
        ("title: a\x07", "U+0007"),
        ("title: " + "[" * 100_000, "30 deep"),
        ("title: " + "x" * MAX_BYTES, "1,000,000 bytes"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(9)),
            "50,000 parts",
        ),
        (f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 200}]", "1,000,000 characters"),
        ("a: &a [*a]", "alias"),
        ("values:\n" + "".join(f"  a{i}: b{i}\n" for i in range(1001)), "1,000 values"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_no_lesson_is_refused(errors_of, text, words):
    assert words in errors_of(text)[-1].message


def test_a_link_out_of_the_folder_is_not_followed(errors_of, tmp_path):
    (tmp_path / "private.png").write_bytes(b"secret")
    (tmp_path / "lessons/demo").mkdir(parents=True)
    (tmp_path / "lessons/demo/cat.png").symlink_to(tmp_path / "private.png")
    [error] = errors_of(lesson_with("- See ![a cat](cat.png)."))
    assert "outside" in error.message


CHALLENGE = """\
- type: challenge
  id: c
  function: f
  starter: pass
  solution: |
    import numpy as np

    def f(x):
        total = np.sum(x)
        return total
  cases:
    - given: x = [1]
    - given: |
        n = 2
        x = [n]
"""
STAGES = PIPELINE + "  compute: |\n    w = exp(x)\n    p = w / sum(w)\n    p[0]\n" + EXAMPLES


@pytest.mark.parametrize(
    ("blocks", "right", "wrong", "words"),
    [
        (CHALLENGE, "total = np.sum(x)", "total = np.sum(x", "never closed"),
        (CHALLENGE, "total = np.sum(x)", "total = x[7]", "IndexError"),
        (CHALLENGE, "return total", "return totl", "Did you mean `total`"),
        (CHALLENGE, "import numpy as np", "import pandas", "You can import: numpy,"),
        (CHALLENGE, "x = [n]", "x = [m]", "NameError"),
        (STAGES, "p = w / sum(w)", "p = w / sum(w", "never closed"),
        (STAGES, "p = w / sum(w)", "p = w / summ(w)", "Did you mean “sum”"),
        (STAGES, "p[0]", "p[5]", "out of bounds"),
        ("- type: example\n  id: e\n  code: |\n    1\n    2", "2", "import torch", "can import"),
        (
            "- type: example\n  id: e\n  code: print('a\\nb')\n  prints: |\n    a\n    b\n",
            "    b",
            "    c",
            "the code prints “b”",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_an_error_in_code_is_placed_at_its_own_line(
    errors_of, sandbox, blocks, right, wrong, words
):
    [error] = errors_of(lesson_with(blocks.replace(right, wrong)), sandbox)
    assert (error.source.strip(), words in error.message) == (wrong.strip(), True), str(error)


def test_the_limit_on_numbers_points_at_the_value_that_passes_it(write_lesson):
    values = "".join(f"  v{i}: sum(ones(1e6))\n" for i in range(30))
    with pytest.raises(LessonError, match=r"yaml:28:.*50,000,000 numbers"):
        load_lesson(write_lesson(lesson_with("- Text.", f"values:\n{values}")) / "demo")


def test_printed_output_may_look_like_a_block(write_lesson):
    example = "- type: example\n  id: e\n  code: print('|')\n  prints: |\n    type: text\n    |"
    lesson = load_lesson(write_lesson(lesson_with(example)) / "demo")
    assert lesson.interactive["e"].prints.split() == ["type:", "text", "|"]
