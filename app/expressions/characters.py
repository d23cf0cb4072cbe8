"""Characters that keyboards, word processors and web pages put in place of the plain ones."""

import unicodedata
from functools import lru_cache

_LOOKALIKES = str.maketrans({
    **dict.fromkeys("−‐‑‒–—―", "-"),
    **dict.fromkeys("‘’‚‛′´", "'"),
    **dict.fromkeys("“”„″", '"'),
    "\N{MICRO SIGN}": "\N{GREEK SMALL LETTER MU}",
})  # fmt: skip


def plain_characters(text: str) -> str:
    """Use ASCII's digits, spaces, dashes and quotes, and drop invisible marks.

    This is less than Unicode's NFKC, which would turn `2²` into `22`.
    """
    return text if text.isascii() else "".join(map(_plain, text)).translate(_LOOKALIKES)


@lru_cache(maxsize=1024)
def _plain(character: str) -> str:
    match unicodedata.category(character):
        case "Nd":
            return str(unicodedata.decimal(character))
        case "Zs":
            return " "
        case "Cf":
            return ""
    if unicodedata.decomposition(character).startswith(("<wide>", "<small>")):
        return unicodedata.normalize("NFKC", character)
    return character
