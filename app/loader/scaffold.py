"""Writes a new lesson from the starter template, for `eighty new`."""

import re
from pathlib import Path

from app.content.model import ID_PATTERN
from app.files import TEMPLATES
from app.loader.folders import FILE_NAME
from app.loader.messages import ID_RULE
from app.loader.schema import schema_text

SCHEMA_FILE = "lesson.schema.json"


def scaffold(folder: Path) -> Path:
    """Write the lesson and its schema into a new folder, or raise ValueError."""
    if not re.fullmatch(ID_PATTERN, folder.name):
        raise ValueError(f"“{folder.name}” cannot be a lesson's name. {ID_RULE}")
    title = re.sub(r"[-_]+", " ", folder.name).strip().capitalize()
    starter = (TEMPLATES / "starter.yaml").read_text("utf-8").replace("NEW LESSON", title, 1)
    try:
        folder.mkdir(parents=True)
        (folder / FILE_NAME).write_text(starter, "utf-8")
        (folder / SCHEMA_FILE).write_text(schema_text(), "utf-8")
    except FileExistsError:
        raise ValueError(f"{folder} is there already. Choose another name.") from None
    except OSError as error:
        raise ValueError(f"{folder} cannot be written: {error.strerror}.") from None
    return folder / FILE_NAME
