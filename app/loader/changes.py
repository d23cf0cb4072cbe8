"""Finds the questions that were removed from lessons, and the sections that were renamed."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

from app.loader.lesson import Lesson
from app.loader.library import Library

SheetItem = tuple[str, str]
"""The id of a lesson, and the id of a question or challenge in it."""


def graded_items(lessons: Iterable[Lesson]) -> set[SheetItem]:
    return {(lesson.id, item) for lesson in lessons for item in lesson.graded}


def removed_items(library: Library, items: Iterable[SheetItem]) -> dict[str, list[str]]:
    """Return the items that are no longer offered, grouped by lesson.

    A lesson that is withheld for its errors has not been removed, and is reported as broken.
    """
    withheld = library.errors.keys() - library.lessons.keys()
    removed: dict[str, list[str]] = {}
    for lesson, item in sorted(set(items) - graded_items(library.lessons.values())):
        if lesson not in withheld:
            removed.setdefault(lesson, []).append(item)
    return removed


def renamed_sections(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Map old section ids to new ones. Each argument maps ids to titles, in the lesson's order.

    A new id replaces a removed one if it has the same title, or else the same position.
    """
    added = [id for id in after if id not in before]
    renamed = {}

    def pair(old: str, new: str) -> None:
        if old in before and old not in after and old not in renamed and new in added:
            renamed[old] = new
            added.remove(new)

    for old, title in before.items():
        for new in [id for id in added if after[id] == title]:
            pair(old, new)
    olds, news = [renamed.get(id, id) for id in before], list(after)
    for kind, i1, i2, j1, j2 in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
        if kind == "replace" and i2 - i1 == j2 - j1:
            for old, new in zip(olds[i1:i2], news[j1:j2], strict=True):
                pair(old, new)
    return renamed
