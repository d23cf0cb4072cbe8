"""Plug-ins as others would write them, and Eighty without the one that it ships."""

import os
import re
import shutil
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect
from ruamel.yaml import YAML

from app.files import LESSONS
from tests.docs import fenced, read
from tests.lessons import lesson_with, verdict_in
from tests.support import PROJECT, eighty, form_of, free_port

GUIDE = read("plugins.md")
LESSON = lesson_with(*fenced(GUIDE, "yaml"))
OFF = {"EIGHTY_DISABLE_PLUGINS": "calibration"}


def install(folder, target, rename=lambda text: text):
    """Write the files that the guide shows, then build and install them without a network."""
    for name, content in re.findall(r"`([\w./]+)`[ \w]*:\n\n```\w+\n(.*?)```", GUIDE, re.DOTALL):
        (path := folder / rename(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(rename(content), "utf-8")
    uv = os.environ.get("UV") or shutil.which("uv")
    options = ["--offline", "--no-cache", "--python", sys.executable, "--target", target]
    subprocess.run([uv, "pip", "install", *options, folder], check=True)


@pytest.fixture
def packages(tmp_path):
    """A folder for PYTHONPATH, in which the guide's plug-in is installed."""
    install(tmp_path / "motion", tmp_path / "packages")
    return tmp_path / "packages"


def message_of(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def test_an_outside_block_is_served_with_its_style_script_and_operation(
    packages, write_lesson, serve, page
):
    static = packages / "eighty_motion" / "static"
    (static / "stone.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (static / "css" / "stone.css").write_text(".block-quote { background: url(../stone.svg); }")
    (unbundled := static / "vendor" / "css").mkdir(parents=True)
    (unbundled / "other.css").write_text("blockquote { border-color: red !important; }")
    server = serve(write_lesson(LESSON), PYTHONPATH=packages)

    with page.expect_response(re.compile(r"/static/plugins/motion/stone\.svg\?v=")) as image:
        page.goto(f"{server.url}/lessons/demo/one")
    assert image.value.ok
    quote = page.locator(".block-quote blockquote")
    expect(quote).to_have_text("A 2 kg stone at 3 m/s carries 9 J.")
    expect(quote).to_have_css("border-left-color", "rgb(125, 47, 158)")
    expect(page.locator(".block-quote")).to_have_attribute("data-enhanced", "yes")


def test_an_outside_command_is_listed_and_runs(packages):
    assert "Print how far a stone falls" in eighty("--help", PYTHONPATH=packages).stdout
    assert eighty("fall", 2, PYTHONPATH=packages).stdout == "19.6 m\n"


def test_help_imports_no_blocks_and_no_numpy(packages):
    imported = eighty("--help", PYTHONPATH=packages, PYTHONVERBOSE=1).stderr
    assert "import 'eighty_motion.commands'" in imported
    assert not re.findall(r"import '(numpy|pydantic|flask|[\w.]+\.blocks)'", imported)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("__init__.py", "1 / 0", r"“motion” cannot be loaded.*ZeroDivision.*__init__.py, line 1"),
        ("blocks.py", "import absent", r"“motion” cannot be loaded.*No module named 'absent'"),
        ("commands.py", "def (", r"“motion” cannot be loaded.*SyntaxError.*commands.py, line 1"),
        ("operations.py", "", r"“motion” cannot be loaded.*OPERATIONS"),
        ("templates/blocks/prose.html", "", r"template “blocks/prose.html”, but Eighty already"),
        ("templates/blocks/quote.html", None, r"Add templates/blocks/quote.html"),
    ],
)
def test_a_broken_plug_in_is_named_with_the_cause(packages, write_lesson, file, content, message):
    path = packages / "eighty_motion" / file
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
    assert re.search(
        message, message_of(eighty("check", write_lesson(LESSON), PYTHONPATH=packages))
    )


def test_a_broken_plug_in_stops_the_server_even_if_no_lesson_uses_it(packages, tmp_path):
    (packages / "eighty_motion" / "operations.py").write_text("1 / 0")
    (lessons := tmp_path / "lessons").mkdir()
    options = ["--port", free_port(), "--lessons", lessons, "--data", tmp_path / "data"]
    assert "“motion” cannot be loaded" in message_of(eighty("serve", *options, PYTHONPATH=packages))


def test_the_advice_switches_a_broken_plug_in_off(packages):
    (packages / "eighty_motion" / "__init__.py").write_text("1 / 0")
    advice = re.search(r"(EIGHTY_\w+)=([\w,]+)", message_of(eighty("-h", PYTHONPATH=packages)))
    assert eighty("-h", PYTHONPATH=packages, **{advice[1]: advice[2]}).returncode == 0


def test_two_plug_ins_cannot_claim_one_name(packages, tmp_path):
    install(tmp_path / "twin", packages, lambda text: text.replace("motion", "twin"))
    for noun, name, file in [
        ("command", "fall", "commands.py"),
        ("operation", "kinetic_energy", "operations.py"),
        ("block type", "quote", "blocks.py"),
    ]:
        clash = f"“twin” adds the {noun} “{name}”, but the plug-in “motion” already has one"
        assert clash in message_of(eighty("schema", PYTHONPATH=packages))
        (packages / "eighty_twin" / file).unlink()


def test_two_packages_cannot_be_one_plug_in(packages, tmp_path):
    install(tmp_path / "twin", packages, lambda text: re.sub("(?<=[-_])motion", "twin", text))
    message = message_of(eighty("--help", PYTHONPATH=packages))
    assert "both installed as the plug-in “motion”" in message


def test_a_misspelt_name_switches_nothing_off_silently():
    message = message_of(eighty("--help", EIGHTY_DISABLE_PLUGINS="calibraton"))
    assert "Did you mean “calibration”?" in message


def test_a_lesson_is_told_that_it_needs_a_plug_in(write_lesson):
    assert "install that plug-in" in message_of(eighty("check", write_lesson(LESSON)))
    message = message_of(eighty("check", LESSONS / "audit", **OFF))
    assert re.search(r"There is no .*EIGHTY_DISABLE_PLUGINS lists \(calibration\)", message)


def test_the_starter_lesson_is_checked_served_and_graded_without_calibration(tmp_path, serve):
    (lessons := tmp_path / "lessons").mkdir()
    assert "audit" not in eighty("--help", **OFF).stdout
    assert eighty("new", "mine", cwd=lessons, **OFF).returncode == 0
    checked = eighty("check", "mine", cwd=lessons, PYTHONVERBOSE=1, **OFF)
    assert checked.returncode == 0, checked.stdout
    assert "import 'app.blocks'" in checked.stderr
    assert "import 'app.calibration" not in checked.stderr

    sections = YAML(typ="safe").load(lessons / "mine" / "lesson.yaml")["sections"]
    challenge = sections[-1]["blocks"][-1]
    with httpx.Client(base_url=serve(lessons, **OFF).url, follow_redirects=True) as client:
        pages = [client.get(f"/lessons/mine/{section['id']}") for section in sections]
        assert {page.status_code for page in pages} == {200}
        form = form_of(pages[-1].text, challenge["id"])
        graded = client.post(form.url, data=form.data("Submit", code=challenge["solution"]))
        assert verdict_in(graded.text) == "correct"
        assert "audit" not in client.get("/static/eighty.css").text


def test_the_engine_does_not_mention_calibration():
    subject = re.compile(r"calibrat|\baudit|brier|reliability|lineup", re.IGNORECASE)
    files = [
        path for name in ("app", "templates", "static") for path in (PROJECT / name).rglob("*")
    ]
    assert not [
        path
        for path in files
        if path.suffix in (".py", ".html", ".css", ".js", ".yaml")
        and not {"calibration", "vendor"} & set(path.relative_to(PROJECT).parts)
        and subject.search(path.read_text("utf-8"))
    ]
