"""`eighty grade`."""

import json

import pytest
from click.testing import CliRunner

from app.cli import main
from app.files import LESSONS
from tests.grading.support import RETURN_REPORT, report


@pytest.fixture
def grade(tmp_path):
    def invoke(content, *options, lesson="calibration", challenge="challenge-report"):
        file = tmp_path / "answer.py"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(main, ["grade", str(lesson), challenge, str(file), *options])

    return invoke


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_pass_exits_with_zero_however_the_file_was_saved(grade, encoding):
    code = report("# Café", RETURN_REPORT).replace("\n", "\r\n")
    result = grade(code.encode(encoding), "--json", lesson=LESSONS / "calibration")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["passed"] is True


def test_a_fail_gives_the_pages_feedback_and_output(grade):
    result = grade(report("print('hi')", RETURN_REPORT.replace("2).mean", "2).sum")), "--json")
    said = json.loads(result.stdout)
    assert (result.exit_code, said["passed"], said["output"]) == (1, False, "hi\n")
    assert "added them up" in said["feedback"]
    assert "Expected: [[0.8, 0.5], 0.34]" in said["feedback"]


def test_a_file_gets_the_same_feedback_every_time(grade, sandbox_setting):
    code = report("if len(p) == 7: return 0", RETURN_REPORT)
    first, second = grade(code), grade(code + "# Again.")
    assert (first.exit_code, first.stdout) == (1, second.stdout)
    assert "A random group of sensors" in first.stdout


def test_printed_escapes_do_not_reach_the_terminal(grade):
    assert "?]0;title?" in grade(report(r"print('\x1b]0;title\x07')")).stdout


@pytest.mark.parametrize(
    ("content", "names", "words"),
    [
        ("1", {"lesson": "calibraton"}, "no such lesson"),
        ("1", {"challenge": "report"}, "It has: challenge-report, challenge-bins"),
        (b"#" * 10**6, {}, "too long"),
    ],
    ids=["lesson", "challenge", "size"],
)
def test_what_cannot_be_graded_exits_with_two(grade, content, names, words):
    result = grade(content, **names)
    assert result.exit_code == 2
    assert words in result.stderr
