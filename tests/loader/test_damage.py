"""However a lesson's files are damaged, reading it gives a lesson or located errors.

These call `load_lesson`, which has no catch-all, so any other exception fails the test.
"""

import copy
import io
import json
import os
import random
import re
import struct
import zlib

import pytest
from ruamel.yaml import YAML

from app.blocks.registry import block_types
from app.content.errors import LessonError
from app.loader.fields import fields_at
from app.loader.load import load_lesson
from tests.docs import block_section, fenced
from tests.lessons import lesson_with

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", "60"))
"""For each kind of block. Raise it for a longer search."""

PIECES = [
    *":-#'\"|>&*!%@`{}[],?\\$=~<_^()./ \t\n\r0aZé",
    *"\0\x07\x1b\x7f\x85\xa0\u200b\u2028\ufeff\uffff−²٣😀",
    *(": ", "- ", " #", "? ", "---\n", "...\n", "%YAML 1.3\n---\n", "%YAML 1.1\n---\n", "<<: "),
    *("&a ", "*a ", "!!binary ", "!<%ff> ", "|9", ">-", "{= ", "{= x :.9f}", "$$", "```", "]("),
    *("[" * 40, "{a: " * 40, "(" * 300, "> " * 300, "- " * 40, "{" * 300, "9" * 5000),
]
ESCAPES = [
    r"\beta",
    r"\nu",
    r"\0",
    r"\e",
    r"\x08",
    r"\ud800",
    r"\uffff",
    r"\UFFFFFFFF",
    r"\U00110000",
]
VALUES = [
    *(None, "", " ", "x", "0", "-1", "1e400", "nan", "inf", "-inf", "1e300", "1e-320", "0.5"),
    *("true", "None", "9" * 400, "'a'", "['a', 'b']", "[]", "[[]]", "[[1], [1, 2]]", "[None]"),
    *("[nan, inf]", "[True, False]", "[1e308, -1e308]", "[0, 0]", "ones((2, 2))", "ones(0)"),
    *("ones(3000)", "x[", "1 / 0", "a = 1", "1j", "b'a'", "newaxis", "[1, 2][5]", "'a' * 2"),
    *("$\\beta$", "$\\frac$", "$^$", "{= }", "{= None }", "{= [] :sum}", "{= 'a' :.2f}"),
    *("[a](http://[)", "![a](%00.png)", "![a](" + "x" * 300 + ".png)", "|a|\n|-|\n|b|c|"),
    *([], {}, [[]], [{}], ["a", "a"], [["a"]], {"a": "b"}, {"type": []}, [{"type": {}}], [None]),
]


def change_text(text, choose):
    """One accident of typing, pasting or saving."""
    lines = text.splitlines(keepends=True) or [""]
    i, j = choose.randrange(len(lines)), choose.randrange(len(lines))
    at = choose.randrange(len(text) + 1)
    match choose.randrange(9):
        case 0:
            return text[:at]
        case 1:
            return text[:at] + text[at + choose.randint(1, 5) :]
        case 2 | 3:
            return text[:at] + choose.choice(PIECES) + text[at + choose.randint(0, 1) :]
        case 4:
            del lines[i]
        case 5:
            lines[i], lines[j] = lines[j], lines[i]
        case 6:
            lines.insert(j, lines[i])
        case 7:
            lines[i] = " " * choose.randrange(16) + lines[i].lstrip()
        case 8:
            escape = choose.choice(ESCAPES)
            lines[i] = re.sub(r": .*", lambda _: f': "a ${escape}$"', lines[i])
    return "".join(lines)


def change_value(data, choose):
    """Valid YAML, in which one value, given or not before, has the wrong type or makes no sense."""

    def places(parent, where):
        keys = range(len(parent)) if isinstance(parent, list) else parent
        for key in keys:
            yield parent, key
            if isinstance(parent[key], dict | list):
                yield from places(parent[key], (*where, key))
        if isinstance(parent, dict):
            yield from ((parent, key) for key in fields_at(data, where) if key not in keys)

    data = copy.deepcopy(data)
    parent, key = choose.choice(list(places(data, ())))
    parent[key] = choose.choice(VALUES)
    return json.dumps(data, indent=1)


def change_bytes(content, choose):
    at = choose.randrange(len(content) + 1)
    junk = choose.choice([choose.randbytes(3), choose.choice(PIECES).encode(), b""])
    return content[:at] + junk + choose.choice([content[at + 1 :], content[at:], b""])


def read(folder, sandbox=None):
    """The errors, each of which must point into the file and be fit to print."""
    try:
        load_lesson(folder, sandbox)
    except LessonError as refusal:
        errors = refusal.errors
    else:
        return ()
    assert errors
    for error in errors:
        assert error.file == folder / "lesson.yaml"
        assert 1 <= error.line <= len(error.file.read_bytes().splitlines() or [""])
        assert 1 <= error.column <= len(error.source) + 1
        assert error.message.strip().encode()  # The preview's page must be able to hold it.
        assert str(error).isprintable()
    return errors


@pytest.fixture
def folder(write_lesson):
    return write_lesson("") / "demo"


@pytest.mark.parametrize("name", block_types())
def test_a_damaged_lesson_is_read_or_refused_with_a_place(name, folder, sandbox):
    head = "summary: A demo.\norder: 1\nguide: {name: Bo}\nvalues:\n  v: [1, 2]\n  w: v * 2\n"
    text = lesson_with(fenced(block_section(name), "yaml")[0], head)
    file, data = folder / "lesson.yaml", YAML(typ="base", pure=True).load(io.StringIO(text))
    file.write_text(text, "utf-8")
    assert read(folder) == ()

    refused = 0
    for seed in range(ROUNDS):
        choose = random.Random(f"{name} {seed}")
        if seed % 10 == 0:
            damaged = change_bytes(text.encode(), choose)
        elif seed % 2:
            damaged = change_value(data, choose).encode()
        else:
            damaged = change_text(text, choose)
            damaged = (change_text(damaged, choose) if seed % 4 else damaged).encode()
        file.write_bytes(damaged)
        try:
            refused += bool(read(folder, sandbox))
        except Exception as error:
            error.add_note(f"Round {seed}:\n{damaged.decode(errors='replace')[:3000]}")
            raise
    assert refused > ROUNDS / 3


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


FILES = {
    "d.csv": b'name,height cm,note\na,1.5,"x, y"\nb,2,\nc,3,z\n',
    "a.png": b"\x89PNG\r\n\x1a\n"
    + png_chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    + png_chunk(b"IDAT", zlib.compress(b"\0\0"))
    + png_chunk(b"IEND", b""),
    "a.gif": b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;",
    "a.svg": b'<?xml version="1.0" encoding="utf-8"?><svg xmlns="http://www.w3.org/2000/svg"/>',
}
USES_FILES = lesson_with(
    "- So {= len(height_cm) }\n- '![A](a.png)'\n- '![A](a.gif)'\n- '![A](a.svg)'", "data: [d.csv]\n"
)


@pytest.fixture
def with_files(folder):
    for name, content in {"lesson.yaml": USES_FILES.encode(), **FILES}.items():
        (folder / name).write_bytes(content)
    assert read(folder) == ()
    return folder


@pytest.mark.parametrize(
    ("name", "lines"), [("d.csv", {2, 7}), ("a.png", {8}), ("a.gif", {9}), ("a.svg", {10})]
)
def test_a_damaged_file_is_reported_once_where_the_lesson_names_it(with_files, name, lines):
    found = []
    for seed in range(ROUNDS):
        (with_files / name).write_bytes(change_bytes(FILES[name], random.Random(seed)))
        found.append([error.line for error in read(with_files)])
    assert any(found)
    assert all(len(errors) <= 1 and lines.issuperset(errors) for errors in found)


def test_damaged_metadata_does_not_refuse_an_image_that_browsers_show(with_files):
    comment = png_chunk(b"tEXt", b"Title\0a")[:-4] + b"\0\0\0\0"
    (with_files / "a.png").write_bytes(FILES["a.png"][:-12] + comment + FILES["a.png"][-12:])
    assert read(with_files) == ()


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.svg"])
@pytest.mark.parametrize("keep", [0, 10, -1])
def test_an_image_that_is_cut_short_is_refused(with_files, name, keep):
    (with_files / name).write_bytes(FILES[name][:keep])
    [error] = read(with_files)
    assert name in error.message


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such files.")
@pytest.mark.parametrize("name", ["lesson.yaml", "d.csv", "a.png"])
@pytest.mark.parametrize("kind", ["folder", "pipe", "loop"])
def test_something_else_in_place_of_a_file_is_refused(with_files, name, kind):
    (path := with_files / name).unlink()
    {"folder": os.mkdir, "pipe": os.mkfifo, "loop": lambda path: path.symlink_to(path)}[kind](path)
    with pytest.raises(LessonError) as raised:
        load_lesson(with_files)
    assert len(raised.value.errors) == 1
