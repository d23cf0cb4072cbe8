"""What a roster says about a person, and the rules that those details follow."""

import re
import unicodedata
from dataclasses import dataclass

MAX_PEOPLE = 10_000
MAX_CELL = 200

EMAIL = re.compile(r"[^\s@<>,;:]+@[^\s@<>,;.]+(\.[^\s@<>,;.]+)+")

LABELS = {"name": "Name", "email": "Email", "student_id": "Student ID", "username": "Username"}
"""What each field of `Details` is called on pages and in files."""

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


class RosterError(ValueError):
    """The roster cannot be used or changed. The message gives the cause and the fix."""


@dataclass(frozen=True)
class Details:
    name: str
    email: str = ""
    student_id: str = ""
    username: str = ""

    @property
    def is_named(self) -> bool:
        """False if the roster gave no name, so that an identifier is shown in its place."""
        return self.name not in (self.email, self.student_id, self.username)

    def check(self) -> None:
        """Raise `RosterError` for a value that cannot be right, whether imported or typed."""
        if not self.name:
            raise RosterError("Give a name.")
        if max(map(len, vars(self).values())) > MAX_CELL:
            raise RosterError(f"A value is over {MAX_CELL} characters. Shorten it.")
        if self.email and not EMAIL.fullmatch(self.email):
            raise RosterError(f"“{self.email}” is not an email address. Fix it or clear it.")
        if _ROUNDED.fullmatch(self.student_id):
            raise RosterError(
                f"A spreadsheet has rounded the ID {self.student_id}. "
                "Format that column as text, or export the roster again."
            )


def fold(text: str) -> str:
    """Text without case or accents, for comparing and sorting."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def name_words(name: str) -> frozenset[str]:
    """The words of a name, so that "Núñez, Ada" and "Ada Nunez" compare as equal."""
    return frozenset(fold(name).replace(",", " ").split())


@dataclass(frozen=True)
class Person:
    id: str
    class_id: str
    details: Details
    has_link: bool
    signed_in: bool
    dropped: bool = False
    """They have left the class. Their work is kept, and counts in no report."""
