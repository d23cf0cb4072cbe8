"""Find the columns of an audit: by the name that a user gives, or by a guess to confirm."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from app.calibration.outcomes import NEGATIVE, POSITIVE, canonical
from app.tables.cells import is_missing, to_number
from app.tables.errors import TableError
from app.tables.rows import Row
from app.words import listed, quoted

_ENOUGH_ROWS = 20
"""With fewer rows, the true outcomes may match all of the model's predictions by luck."""
_PROBABILITY = re.compile(r"prob|pred|score|conf|forecast|risk|chance|^p(_|$)", re.IGNORECASE)
_NEGATIVE_CLASS = re.compile(r"(?<!\d)0$|neg|false|(?<![a-z])no$", re.IGNORECASE)
_OUTCOME = re.compile(r"outcome|label|true|truth|actual|obs|target|won|fail|^y$", re.IGNORECASE)
_PREDICTED_LABEL = re.compile(r"pred|guess|forecast|(^y|[_ ])hat$", re.IGNORECASE)
_ROLE = re.compile(
    r"p|y|prob\w*|pred\w*|forecast|chance|score|risk|outcome|label|true|truth|actual|obs\w*|win|won",
    re.IGNORECASE,
)


def find_columns(names: Row, *wanted: str) -> list[int]:
    """Find columns by their names in any letter case, or else by their numbers from 1."""
    named = [_by_name(names, name) for name in wanted]
    numbers = {str(i + 1): i for i in range(len(names))}
    numbered = [numbers.get(name) for name in wanted]
    # Headings may be numbers too, as pandas' 0, 1, 2 are. Read all as names, or all as numbers.
    if None not in numbered and named != numbered:
        if None not in named:
            raise TableError(
                f"{' and '.join(map(quoted, wanted))} could be the columns' headings or their "
                "numbers. Give their places instead, as in “Column 1” for the first."
            )
        named = numbered
    found = []
    for name, by_name, by_number in zip(wanted, named, numbered, strict=True):
        place = numbers.get(_loose(name).removeprefix("column"), by_number)
        if (index := place if by_name is None else by_name) is None:
            known = listed(names, 30)
            raise TableError(f"No column is called {quoted(name)}. The columns are {known}.")
        found.append(index)
    return found


def _by_name(names: Row, wanted: str) -> int | None:
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if _loose(name) == _loose(wanted)
    ]
    if len(found) > 1:
        numbers = " or ".join(str(i + 1) for i in found)
        raise TableError(
            f"Several columns are called {quoted(wanted)}. Give its number: {numbers}."
        )
    return found[0] if found else None


def _loose(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def _subject(name: str) -> set[str]:
    """The words of a heading that say what it is about: `home` for `HomeWinProb` and `home_won`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name[:200])
    return {word.lower() for word in words if not _ROLE.fullmatch(word)}


def guess_columns(names: Row, rows: Sequence[Row]) -> tuple[int, int]:
    """The likeliest probability and outcome columns, judged by the first rows."""
    cells = [[row[i] for row in rows if not is_missing(row[i])] for i in range(len(names))]

    def as_probability(i: int) -> tuple[bool, ...]:
        valid = [n for n in map(to_number, cells[i]) if n is not None and 0 <= n <= 1]
        fits = 2 * len(valid) >= len(cells[i]) > 0
        has_fractions = any(0 < number < 1 for number in valid)
        named, negative = _PROBABILITY.search(names[i]), _NEGATIVE_CLASS.search(names[i])
        return fits and has_fractions, bool(named), fits, not negative

    def follows_the_probability(i: int) -> bool:
        """Whether this looks like a predicted label: one value from 0.5 up, another below."""
        pairs = [(p >= 0.5, row[i]) for p, row in stated if p is not None]
        return len(pairs) >= _ENOUGH_ROWS and len(set(pairs)) == len(dict(pairs)) == 2

    def as_outcome(i: int) -> tuple[int, ...]:
        commonest = dict(Counter(map(canonical, cells[i])).most_common(2))
        is_named = bool(_OUTCOME.search(names[i]))
        is_matched = is_named and bool(subject) and _subject(names[i]) == subject
        return (
            # The first rows may lack the outcome, or hold only one, so a matching name comes early.
            sum(commonest.values()) > 0.9 * len(cells[i]) or is_matched,
            not _PREDICTED_LABEL.search(names[i]),
            is_named,
            is_matched,
            len(commonest) == 2,
            commonest.keys() <= POSITIVE | NEGATIVE,
            not follows_the_probability(i),
            SequenceMatcher(None, names[i][:40], names[probability][:40]).find_longest_match().size,
        )

    probability = max(range(len(names)), key=as_probability)
    subject = _subject(names[probability])
    stated = [(to_number(row[probability]), row) for row in rows]
    # Among equals, outcomes tend to come last.
    others = (i for i in reversed(range(len(names))) if i != probability)
    return probability, max(others, key=as_outcome, default=probability)
