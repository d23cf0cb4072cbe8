"""Numbers and lists of numbers, as people type and paste them."""

import math
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from app.expressions.characters import plain_characters
from app.expressions.display import describe_place
from app.tables.cells import NUMBER
from app.words import plural, quoted

MAX_VALUES = 50_000
_TOO_MANY = f"That is more than {MAX_VALUES:,} values, which is the limit."

Floats = NDArray[np.float64]

# What an input method gives for the keys of a minus sign, a decimal point and a comma.
_IN_NUMBERS = str.maketrans("ー。٫、،٪⁄∕", "-..,,%//")
_PLAIN = re.compile(NUMBER)
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([, .'])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")
_GROUPED_DECIMALS = re.compile(r"(?<=[.,])[0-9]{3}( [0-9]{3})* [0-9]{1,4}$")
_TIMES = r"[*xX×✕·⋅∙]"
# 1.5 e-3, 1.5 x 10^-3, 1.5*10**(-3) or 10^{-3}.
_POWER_OF_TEN = re.compile(
    rf"(?P<sign>[+-]?)(?:(?P<factor>[0-9., ']+) ?[eE]|(?:(?P<times>[0-9., ']+){_TIMES} ?)?10 ?"
    r"(?:\^|\*\*)) ?(?P<exponent>[+-]? ?[0-9]+|\( ?[+-]? ?[0-9]+ ?\)|\{[+-]?[0-9]+\})"
)
_SUPERSCRIPT = re.compile(r"[⁺⁻]?[⁰¹²³⁴-⁹]+")
# ½, 1½ or 1 1/2.
_MIXED = re.compile(r"([+-]?)(?:([0-9]{1,9}) ?)?((?<= )[0-9]{1,2}/[0-9]{1,3}|[¼-¾⅐-⅞])")
_WRAPPED = re.compile(r"(?:(?:np\.|numpy\.)?array)?\((.*)\)|\[(.*)\]", re.DOTALL)
_LOOSE_SIGN = re.compile(rf" ?(%)| ?(/|\^|{_TIMES}(?= ?10 ?[*^⁺⁻⁰¹²³⁴-⁹])) ?")


class NumberError(ValueError):
    """Text that cannot be read as numbers. The message says why."""


def parse_number(text: str, unit: str = "") -> float:
    """Read `0.5`, `.5`, `0,5`, `50%`, `1/2`, `5e-1` or `5*10^-1`. The unit may follow."""
    typed = " ".join(_plain(text).split())
    if spelt := "".join(_plain(unit).split()):
        typed = re.sub(f" ?{' ?'.join(map(re.escape, spelt))}$", "", typed, count=1)
    if not typed:
        raise NumberError("Type a number, such as 0.25.")
    return _number(re.sub(r"^([+-]) ", r"\1", typed))


def parse_list(text: str, fits: Callable[[Floats], bool] = lambda values: True) -> Floats:
    """Read numbers separated by commas, spaces, semicolons or line ends.

    Where a comma could separate two numbers or be a decimal mark, `fits` rules out the reading that
    makes no sense for the field. If both are left, the user is asked.
    """
    typed = _LOOSE_SIGN.sub(r"\1\2", _unwrap(_plain(text)))
    if re.search(r"(?:^|[,;])\s*[,;]", typed):
        raise NumberError("Two separators stand with no number between them.")
    words = typed.replace(";", " ").split()
    apart = " ".join(words).replace(",", " ").split()
    if not apart:
        raise NumberError("Type at least one number, such as 0.2, 0.5, 0.9.")
    if len(apart) > MAX_VALUES:
        raise NumberError(_TOO_MANY)
    items = [word.strip(",") for word in words if word != ","]
    joined = [item for item in items if "," in item]
    if not joined or any("." in item or item.count(",") > 1 for item in joined):
        return _numbers(apart)
    decimals = _numbers(items)
    if len(items) > 1 and typed.count(",") == len(joined):
        return decimals
    separate = _numbers(apart)
    if fits(decimals) and not fits(separate):
        return decimals
    if not fits(decimals) or not (decimals % 1).any():
        return separate
    left, right = joined[0].split(",")
    raise NumberError(
        f"“{joined[0]}” could be one number or two. Write {left}.{right} or {left}, {right}."
    )


def parse_matrix(text: str) -> Floats:
    """Read one row per line, or rows in brackets as in `[[1, 2], [3, 4]]`."""
    text = _plain(text)
    lines = re.split(r"\][\s,]*\[" if "[" in text else r"\n", _unwrap(text).strip("[] \n"))
    rows: list[Floats] = []
    for index, line in enumerate(filter(str.strip, lines)):
        place = describe_place(index, "row")
        try:
            rows.append(parse_list(line))
        except NumberError as error:
            raise NumberError(f"In the {place}: {error}") from None
        if len(rows[-1]) != len(rows[0]):
            first = plural(len(rows[0]), "value")
            raise NumberError(f"The first row has {first} but the {place} has {len(rows[-1]):,}.")
        if len(rows) * len(rows[0]) > MAX_VALUES:
            raise NumberError(_TOO_MANY)
    if not rows:
        raise NumberError("Type at least one row of numbers, one row to a line.")
    return np.array(rows)


def _plain(text: str) -> str:
    return plain_characters(text).translate(_IN_NUMBERS)


def _unwrap(text: str) -> str:
    text = text.strip()
    for _ in range(2):  # array([...]) has two layers.
        if match := _WRAPPED.fullmatch(text):
            text = (match[1] or match[2] or "").strip()
    return text


def _numbers(items: list[str]) -> Floats:
    values = []
    for index, item in enumerate(items):
        try:
            values.append(_number(item))
        except NumberError as error:
            raise NumberError(f"The {describe_place(index)}: {error}") from None
    return np.array(values)


def _number(typed: str) -> float:
    if _PLAIN.fullmatch(typed):
        value = float(typed)
    elif typed.endswith("%"):
        share = float(_digits(typed[:-1], typed))
        value = float(Decimal(repr(share)) / 100)  # 33.3% is 0.333 exactly.
    elif power := _POWER_OF_TEN.fullmatch(_SUPERSCRIPT.sub(_with_caret, typed)):
        factor = (power["factor"] or power["times"] or "1").strip()
        # Nobody groups thousands before an exponent, so the comma of 1,602e-19 is a decimal mark.
        factor = factor.replace(",", ".") if _AMBIGUOUS.fullmatch(factor) else factor
        exponent = re.sub(r"[(){} ]", "", power["exponent"])
        value = float(f"{power['sign']}{_digits(factor, typed)}e{exponent}")
    elif mixed := _MIXED.fullmatch(typed):
        sign, whole, fraction = mixed.groups("0")
        size = int(whole) + _number(_plain(unicodedata.normalize("NFKC", fraction)))
        value = -size if sign == "-" else size
    elif "/" in typed:
        above, below = (float(_digits(part, typed)) for part in typed.split("/", 1))
        if below == 0:
            raise NumberError(f"{quoted(typed)} divides by zero.")
        value = above / below
    else:
        value = float(_digits(typed, typed))
    if not math.isfinite(value):
        raise NumberError(f"{quoted(typed)} is too large.")
    return value


def _with_caret(superscript: re.Match[str]) -> str:
    return "^" + plain_characters(unicodedata.normalize("NFKC", superscript[0]))


def _digits(part: str, typed: str) -> str:
    """A decimal number as Python writes it, with a point and without grouping."""
    part = part.strip()
    if _AMBIGUOUS.fullmatch(part):
        raise NumberError(
            f"Does “{part}” mean {part.replace(',', '')} or {part.replace(',', '.')}? "
            "Type the one you mean."
        )
    part = _GROUPED_DECIMALS.sub(lambda decimals: decimals[0].replace(" ", ""), part)
    if not _PLAIN.fullmatch(part) and (grouped := _GROUPED.fullmatch(part)):
        part = part.replace(grouped[1], "")
    part = part.replace(",", ".")
    if not _PLAIN.fullmatch(part):
        # A power of ten that was copied from a page has often lost its raised exponent.
        power = re.search(rf"{_TIMES} ?10", typed)
        advice = " Type a power of ten as in 1.4*10^-2 or 1.4e-2." if power else ""
        raise NumberError(f"{quoted(typed)} is not a number.{advice}")
    return part
