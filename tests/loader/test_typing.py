"""A typing mistake gets one error, on its own line, with advice that fixes it."""

import re

import pytest

from app.content.errors import LessonError
from app.loader.load import load_lesson
from tests.lessons import lesson_with

LESSON = """\
title: Demo
summary: A demo.
values:
  heights: [160, 170]
  centred: heights - mean(heights)
sections:
  - id: one
    title: One
    blocks:
      - |
        The mean is {= mean(heights) }.
      - type: callout
        text: Look at {= centred }.
      - Plain words.
      - type: choice
        id: q
        prompt: Which?
        options:
          - text: First
            feedback: No.
          - {text: Second}
          - {text: Third}
        answer: Second
  - id: two
    title: Two
    blocks:
      - type: example
        id: e
        code: |
          for n in range(2):
              print(n)
        prints: |
          0
          1
"""


def only_error(write_lesson, text):
    with pytest.raises(LessonError) as raised:
        load_lesson(write_lesson(text) / "demo")
    assert len(raised.value.errors) == 1, str(raised.value)
    return raised.value.errors[0]


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        (r"^([ -]*\w+): ", r"\1:", "space after the colon"),
        (r"^([ -]*\w+): ", "\\1:\xa0", "no-break space"),
        (r"^([ -]*\w+):( |$)", r"\1\2", "colon after the key"),
        (r"^ ( *(- |\w+:))", "\xa0\\1", "no-break space"),
        (r"^  ( *(- |\w+:))", "\t\\1", "tab"),
        (r"^( *)- ", r"\1", "“- ”"),
        (r"^( *)- ", r"\1-", "“- "),
        (r"^( *)- (\w+:|\{|\|)", r"\1  \2", "“- ”"),
        (r"^([ -]*\w+): ([A-Z].*)", r"\1: 'It's \2'", "apostrophe"),
        (r"^([ -]*\w+): ([A-Z].*)", r"\1: '\2", "never closed"),
        (r"^([ -]*\w+): ([A-Z].*)", r"\1: Note: \2", "end of a key"),
        (r"^([ -]*\w+): ([A-Z].*)", r"\1:", "is empty"),
        (r"^([ -]*\w+): ([A-Z].*)", r'\1: "The $\\beta$ term"', r"garbles \beta"),
    ],
)
def test_a_mistake_is_found_on_whichever_line_it_is_made(write_lesson, right, wrong, words):
    lines = LESSON.split("\n")
    places = [number for number, line in enumerate(lines) if re.match(right, line)]
    assert len(places) > 5
    for number in places:
        damaged = [*lines[:number], re.sub(right, wrong, lines[number]), *lines[number + 1 :]]
        error = only_error(write_lesson, "\n".join(damaged))
        assert (error.line, words in error.message) == (number + 1, True), str(error)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("code: |", "code:", 29, "“code: |”"),
        ("code: |", "code:\n          import math", 29, "“code: |”"),
        ("code: |", "code: import math", 29, "“code: |”"),
        ("code: |\n          for n in range(2):\n    ", "code:\n          n = 1\n", 29, "code: |"),
        (
            "code: |\n          for n in range(2):\n    ",
            "code: >\n          # Go.\n",
            29,
            "code: |",
        ),
        ("code: |", "code: | for n in x:", 29, "next line"),
        ("          for n", "        for n", 30, "belongs under “code”"),
        ("              print(n)", "         print(n)", 31, "Indent every line"),
        ("        prints: |", "         prints: |", 32, "on line 27 by 8"),
        ("        id: q", "          id: q", 16, "on line 15 by 8"),
        ("        id: q", "      id: q", 16, "on line 15 by 8"),
        ("        answer:", "    answer:", 23, "start on line 15, indent it by 8"),
        ("      - type: callout", "        - type: callout", 12, "inside the text above"),
        ("      - Plain words.", "      - Plain words.\n        - More.", 15, "joins this line"),
        ("      - Plain words.", "      - type:prose", 14, "space after the colon"),
        ("      - Plain words.", "      -", 14, "item is empty"),
        ("- type: choice", "– type: choice", 15, "plain hyphen"),
        ("{text: Second}", "{text:Second}", 21, "space after the colon"),
        ("{text: Second}", "{text: Second", 21, "end of these brackets"),
        ("{text: Second}", "{text: 'It's'}", 21, "apostrophe"),
        ("{text: Second}", "{text: One, two, three}", 21, "a comma ends"),
        ("{text: Second}", ">5", 21, "part of the text"),
        ("{text: Second}", "[0, 1] or so", 21, "closing bracket"),
        ("Which?", '"Say "hi" now"', 17, "ends the text in double quotes"),
        ("Which?", "#1 or #2?", 17, "start of a comment"),
        ("Which?", "So {= len(heights) people", 17, "never closed"),
        ("Which?", "{= len(heights) people", 17, "single quotes"),
        ("summary: A demo.", "summary:\n\n# Later.", 2, "or remove the key"),
        ("prompt:", "question:", 17, "Did you mean “prompt”"),
        ("{text: Second}", "Second: best", 21, "text that holds “: ”"),
        ("{text: Second}", "[0.2, 0.8]", 21, "as a list"),
        ("type: callout\n        text:", "callout:", 12, "“- type: callout”"),
        ("The mean is", "The\u2028mean is", 11, "invisible line break"),
        ("summary: A demo.", "guide: Bo", 2, "name, portrait"),
        ("  heights:", "  the-heights:", 4, "cannot be a name"),
        ("title: Demo", "```yaml\ntitle: Demo", 1, "is Markdown"),
        ("      - type: callout", "        - |\n          Hi\n      - type: callout", 12, "inside"),
        ("      - type: callout", "      |\n        Hi\n      - type: callout", 12, "“- ”"),
        ("values:", "vaules:", 3, "Did you mean “values”"),
        ("  heights: [160, 170]\n", "  a: heights\n  b: heights\n  heights: [1]\n", 4, "line 6"),
        ("[160, 170]", "heights + 1", 4, "in terms of itself"),
        ("[160, 170]", "160 170", 4, "not valid numpy"),
        ("  heights:", "  height:", 5, "1 more place"),
        ("values:\n  heights: [160, 170]", "data: [gone.csv]\nvalues:", 3, "no file"),
        ("title: Demo", "%YAML 1.3\n---\ntitle: Demo", 1, "%YAML 1.3"),
        ("Which?", r'"\UFFFFFFFF"', 17, "does not know"),
        ("Which?", r'"\x08"', 17, "U+0008"),
    ],
)
def test_a_mistake_gets_one_error_with_its_line_and_its_fix(
    write_lesson, right, wrong, line, words
):
    error = only_error(write_lesson, LESSON.replace(right, wrong, 1))
    assert (error.line, words in error.message) == (line, True), str(error)


def test_a_key_that_falls_into_the_code_above_is_pointed_at(write_lesson):
    blocks = "- type: example\n  code: |\n    print(1)\n    id: e"
    error = only_error(write_lesson, lesson_with(blocks))
    assert (error.line, error.message) == (9, "“id” is inside “code”. Indent it by 8 spaces.")


@pytest.mark.parametrize(
    "latex",
    [
        *(r"\beta", r"\theta", r"\nu", r"\nleq", r"\norm x", r"\rho", r"\Lambda", r"\xi", r"\sum"),
        *(r"\underline x", r"a\ b", r"\\begin{matrix} a \\ b \\end{matrix}"),
    ],
)
@pytest.mark.parametrize(
    "block",
    [
        '- "So $LATEX$."',
        '- {type: equation, title: "The $LATEX$ term", left: x, steps: [y]}',
        '- {type: equation, left: x, steps: ["LATEX"]}',
    ],
)
def test_double_quotes_never_change_maths_in_silence(write_lesson, block, latex):
    error = only_error(write_lesson, lesson_with(block.replace("LATEX", latex)))
    assert (error.line, "In double quotes" in error.message) == (6, True)


@pytest.mark.parametrize(
    "block",
    [
        r'- "One\nTwo, with $\\nu$ and \"\u00e9\".\nThree for $5.\nFour"',
        "- type: example\n  id: e\n  code: print(1,\n    2)",
        "- type: example\n  id: e\n  code: >\n    if True:\n      print(1)",
        "- type: equation\n  left: x\n  steps:\n    - a + b\n      - c",
        "- |\n  ```yaml\n  - type: callout\n  ```",
        "- type: prose\n  text: 'One more\n    note: it is text.'",
        "- 'A long text, whose next\n  line is indented.'",
        "- {type: choice, id: q, prompt: Ratio?, options: [x:y, y:x], answer: x:y}",
        "- Prix\xa0:\xa0dix euros.",
    ],
)
def test_what_only_looks_like_a_mistake_is_read(write_lesson, block):
    assert len(load_lesson(write_lesson(lesson_with(block)) / "demo").sections[0].blocks) == 1
