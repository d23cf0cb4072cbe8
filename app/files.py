"""Where the shipped files are, and how a user's file becomes text."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
_ROOT = (_PACKAGE / (_PACKAGE / "data-root").read_text().strip()).resolve()

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
LESSONS = _ROOT / "lessons"

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # In order of preference.


def cache_folder() -> Path:
    """For what can be made again."""
    return platformdirs.user_cache_path("eighty", appauthor=False)


class NotTextError(ValueError):
    """The bytes are not text in an encoding that Eighty reads."""


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise NotTextError("This is not a text file. Save it as UTF-8 text and try again.")
    return str(match)
