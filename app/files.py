"""Where the shipped files are, and how a user's file becomes text."""

from collections.abc import Sequence
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
_ROOT = (_PACKAGE / (_PACKAGE / "data-root").read_text().strip()).resolve()

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
LESSONS = _ROOT / "lessons"

ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Windows-1252 (Western European)",
    "mac_roman": "Mac Roman",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp932": "Shift JIS (Japanese)",
    "gb18030": "GB 18030 (Simplified Chinese)",
    "cp950": "Big5 (Traditional Chinese)",
    "cp949": "Windows-949 (Korean)",
}
"""The encodings that a user may choose, with their labels."""


def cache_folder() -> Path:
    """The folder for files that Eighty can make or download again."""
    return platformdirs.user_cache_path("eighty", appauthor=False)


class NotTextError(ValueError):
    """The bytes are not text in an encoding that Eighty reads."""


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark."""
    return decode_as(data, ["utf_8", "utf_16", "cp1252"])[0]


def decode_as(data: bytes, encodings: Sequence[str]) -> tuple[str, str]:
    """The text in the first of the encodings that fits, and which one that is."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data, cp_isolation=list(encodings), threshold=100, preemptive_behaviour=False
    )
    for encoding in encodings:
        for match in matches:
            if encoding in match.could_be_from_charset or not data:
                return str(match), encoding
    raise NotTextError("This is not a text file. Save it as UTF-8 text and try again.")
