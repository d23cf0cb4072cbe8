import json
import re
import subprocess
import sys

import jsonschema
from ruamel.yaml import YAML

from tests.lessons import lesson_with
from tests.support import eighty


def test_check_passes_the_shipped_lessons(tmp_path):
    done = eighty("check", cwd=tmp_path)
    assert (done.returncode, done.stdout.count(": ok (")) == (0, 3), done.stdout


def test_check_reports_every_lesson_and_exits_1(write_lesson):
    write_lesson(lesson_with("- Fine"), "sound")
    done = eighty("check", "lessons", "missing", cwd=write_lesson(lesson_with("- $\\foo$")).parent)
    lines = done.stdout.replace("\\", "/").splitlines()
    assert done.returncode == 1
    assert re.match(r"lessons/demo/lesson.yaml:6:\d+: In the maths", lines[0])
    assert lines[1] == "lessons/sound/lesson.yaml: ok (1 section)"
    assert lines[2].startswith("missing:1:1: There is no such lesson")


def test_new_writes_a_lesson_that_passes_check_and_its_own_schema(tmp_path):
    assert eighty("new", "my-lesson", cwd=tmp_path).returncode == 0
    file = tmp_path / "my-lesson/lesson.yaml"
    assert eighty("check", cwd=file.parent).stdout.startswith("lesson.yaml: ok")
    schema = (file.parent / re.search(r"\$schema=(\S+)", file.read_text())[1]).read_text()
    assert schema == eighty("schema").stdout
    jsonschema.validate(YAML(typ="safe").load(file), json.loads(schema))


def test_new_never_overwrites(write_lesson):
    folder = write_lesson("precious") / "demo"
    done = eighty("new", folder)
    assert (done.returncode, (folder / "lesson.yaml").read_text()) == (1, "precious")
    assert "there already" in done.stderr


def test_new_refuses_a_name_that_cannot_be_an_address(tmp_path):
    done = eighty("new", "My Lesson", cwd=tmp_path)
    assert "lower-case" in done.stderr
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    script = "import sys, app.cli; print({'numpy', 'flask', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_output_that_a_windows_pipe_cannot_encode_is_escaped(write_lesson, tmp_path):
    challenge = """\
        - type: challenge
          id: c
          function: f
          starter: pass
          solution: 'def f(x): return x'
          cases: [{name: Mean μ, given: x = 1}]"""
    folder = write_lesson(lesson_with(challenge)) / "demo"
    (file := tmp_path / "answer.py").write_text("def f(x): return 2")
    done = eighty("grade", folder, "c", file, PYTHONIOENCODING="cp1252")
    assert ("case: Mean \\u03bc" in done.stdout, done.stderr) == (True, "")


def test_check_tells_a_misnamed_file_from_an_impossible_name(write_lesson):
    folder = write_lesson(lesson_with("- Fine")) / "demo"
    (folder / "lesson.yaml").rename(folder / "lesson.yml")
    lines = eighty("check", folder, "x" * 300, folder.parent).stdout.splitlines()
    assert ["Rename this file" in line for line in lines] == [True, False, True]
