"""Eighty as others get it: a wheel, or a git URL, used from some other folder."""

import os
import re
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.db.databases import find_program
from tests.grading.support import shipped
from tests.lessons import verdict_in
from tests.support import PROJECT, form_of, running_server

LESSON = "/lessons/calibration/"
UV = os.environ.get("UV") or shutil.which("uv")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The project as it stands, without what git ignores."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "dist", "uv.lock")
    return shutil.copytree(PROJECT, tmp_path / "source", ignore=ignored)


def as_wheel(source):
    run(UV, "build", "--out-dir", source.parent / "dist", cwd=source)  # By way of the sdist.
    return next((source.parent / "dist").glob("*.whl"))


def as_git_url(source):
    shutil.copytree(source, repository := source.with_name("repository"))
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        run(find_program("git"), *step, cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_serves_and_grades_from_another_folder(package, source, tmp_path):
    requirement = package(source)
    shutil.rmtree(source)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(UV, "pip", "install", "--python", "env", requirement, cwd=tmp_path)
    eighty = shutil.which(
        "eighty", path=tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    )

    assert "Wrote" in run(eighty, "new", "mine", cwd=elsewhere)
    command = [eighty, "serve", "--port", "{port}", "--data", "data"]
    with (
        running_server(command=command, cwd=elsewhere) as server,
        httpx.Client(base_url=server.url, follow_redirects=True) as client,
    ):
        page = client.get(f"{LESSON}challenge-report").text
        files = [*re.findall(r'"(/static/.*?)"', page), f"{LESSON}files/botie.svg"]
        assert [client.get(file).status_code for file in files] == [200] * 5
        assert ".audit" in client.get("/static/eighty.css").text  # The plug-in's files are there.
        form, solution = form_of(page, "challenge-report"), shipped("challenge-report").solution
        graded = client.post(form.url, data=form.data("Submit", code=solution))
        assert verdict_in(graded.text) == "correct"
