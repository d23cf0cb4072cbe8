"""Every example runs, and nothing that a user can write is left out."""

import dataclasses
import re
from typing import get_args

import click
import numpy as np
import pytest
from pydantic import BaseModel

from app.blocks.base import Block
from app.blocks.registry import block_types
from app.cli import all_commands
from app.expressions.evaluate import evaluate
from app.expressions.operations import all_operations
from app.expressions.parse import parse
from app.loader.lesson import LessonFile
from app.loader.load import load_lesson
from app.settings import Settings
from tests.docs import DOCS, PAGES, block_section, fenced, read


def fields_of(annotation):
    """The keys of a model and of the models inside it, short of other blocks."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items() if annotation is not Block else ():
            yield field.alias or name
            yield from fields_of(field.annotation)
    for inner in get_args(annotation):
        yield from fields_of(inner)


def named_in_tables(text):
    return set(re.findall(r"`(\w+)[`(]", "\n".join(re.findall(r"^\|.*", text, re.MULTILINE))))


@pytest.mark.parametrize("name", block_types())
def test_every_field_of_every_block_is_documented(name):
    assert set(fields_of(block_types()[name])) - named_in_tables(block_section(name)) == {"type"}
    assert name in named_in_tables(read("authoring.md"))


def test_every_field_of_a_lesson_is_documented():
    assert set(fields_of(LessonFile)) <= named_in_tables(read("authoring.md"))


def test_every_operation_is_documented_as_it_is_called():
    text = read("expressions.md")
    assert set(all_operations()) <= named_in_tables(text)
    for usage, name in re.findall(r"^\| [^|]*?`((\w+)\([^`]*\))`", text, re.MULTILINE):
        assert usage == all_operations()[name].usage


@pytest.mark.parametrize("name", all_commands())
def test_every_command_and_option_is_documented(name):
    [row] = re.findall(rf"^\| `eighty {name}\b[^`]*`", read("commands.md"), re.MULTILINE)
    options = [p.opts[-1] for p in all_commands()[name].params if isinstance(p, click.Option)]
    assert sorted(re.findall(r"--[\w-]+", row)) == sorted(options)


def test_every_setting_is_documented():
    names = {f"EIGHTY_{field.name.upper()}" for field in dataclasses.fields(Settings)}
    assert names <= named_in_tables(read("deploying.md"))


def test_the_example_lesson_passes_check(write_lesson, sandbox):
    [example] = fenced(read("authoring.md"), "yaml")
    lesson = load_lesson(write_lesson(example) / "demo", sandbox)
    assert lesson.sections[0].blocks[0].text.text == "The mean is 175, which leaves -15, -5, 5, 15."


def test_the_example_expression_has_a_value():
    [example] = fenced(read("expressions.md"), "python")
    assert evaluate(parse(example), {"p": np.ones(2), "y": np.zeros(2)}).tolist() == [1, 1]


def test_the_tutorial_builds_its_result_and_passes_check_at_every_step(write_lesson, sandbox):
    written = ""
    for piece in fenced(read("tutorial.md"), "yaml"):
        written += piece
        assert load_lesson(write_lesson(written) / "demo", sandbox).sections
    [result] = DOCS.glob("tutorial/*/lesson.yaml")
    assert result.read_text("utf-8").split() == written.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
