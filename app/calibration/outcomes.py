"""Which labels of an outcome column mean 1, and which mean 0."""

import math
from collections import Counter
from collections.abc import Mapping

from app.tables.cells import is_missing, to_number
from app.tables.errors import TableError
from app.words import listed, quoted

POSITIVE = frozenset(["1", "true", "t", "yes", "y"])
NEGATIVE = frozenset(["0", "-1", "false", "f", "no", "n"])
MAX_FRACTIONS = 12
"""A column with more different fractions holds measurements, not outcomes."""


class WhichIsPositiveError(TableError):
    """The outcomes are labels, and the user must name the positive one."""


def canonical(label: str) -> str:
    """One spelling for `YES` and `yes`, or for `1`, `1.0` and `+1`."""
    number = to_number(label.strip())
    return label.strip().casefold() if number is None else repr(number + 0.0).removesuffix(".0")


def read_coding(counts: Mapping[str, int], positive: str = "") -> dict[str, int | None]:
    """Map labels to 1, 0, or None for missing. A label that is left out is no outcome.

    With a positive label named, every other label is negative: one class against the rest.
    """
    seen = Counter[str]()
    for label, count in counts.items():
        seen[canonical(label)] += count
    labels = [label for label, _ in seen.most_common() if not is_missing(label)]
    words = [label for label in labels if label not in POSITIVE | NEGATIVE]
    if words == labels and any(to_number(label) is None for label in words):
        # Beside mild and severe, "none" is a class, and so is "-" beside "+".
        labels += [label for label in ("none", "-")[: 1 + (len(words) == 1)] if label in seen]
    if sum(bool((to_number(label) or 0) % 1) for label in labels) > MAX_FRACTIONS:
        raise TableError(
            f"The outcome column holds many different numbers ({listed(labels)}). Choose a "
            "column that says what happened, such as 0 and 1."
        )
    ones, zeros = _named(labels, canonical(positive)) if positive.strip() else _known(labels, seen)
    meanings: dict[str, int | None] = dict.fromkeys(seen.keys() - set(labels))
    meanings |= dict.fromkeys(ones, 1) | dict.fromkeys(zeros, 0)
    return {label: meanings[name] for label in counts if (name := canonical(label)) in meanings}


def harmless_to_drop(positives: int, negatives: int) -> float:
    """How many rows can go, whatever their outcomes, with the frequency moving less than by chance.

    The standard deviation of the count is about the square root of the rarer outcome's count.
    """
    return max(2, math.sqrt(min(positives, negatives)) / 3)


def _coded(labels: list[str]) -> tuple[list[str], list[str]]:
    """`labels` come most common first."""
    ones = [label for label in labels if label in POSITIVE]
    zeros = [label for label in labels if label in NEGATIVE]
    # Where both occur, the rarer of 0 and -1 is a tie or a gap, not a second way to say no.
    rarer = [label for label in zeros if label in ("0", "-1")][1:]
    return ones, [label for label in zeros if label not in rarer]


def _known(labels: list[str], counts: Mapping[str, int]) -> tuple[list[str], list[str]]:
    ones, zeros = _coded(labels)
    others = [label for label in labels if label not in ones + zeros]
    only_ties = all((to_number(label) or 0) % 1 for label in others)
    positives, negatives, strays = (sum(counts[x] for x in part) for part in (ones, zeros, others))
    is_coded = (ones and zeros) or not others or ((ones or zeros) and only_ties)
    if is_coded and strays <= harmless_to_drop(positives, negatives):
        return ones, zeros
    if is_coded:
        raise WhichIsPositiveError(
            f"There are more than two outcomes ({listed(labels)}), and leaving some out would "
            "bias the result. If some of these mean that the outcome is not known, empty those "
            "cells. Otherwise name the positive one, and it is audited against all the rest."
        )
    raise WhichIsPositiveError(
        f"The outcomes are labels ({listed(labels)}). Name the positive one: the label that "
        "the probabilities are for."
    )


def _named(labels: list[str], positive: str) -> tuple[list[str], list[str]]:
    # Where the classes are letters, "t" and "y" are two of them and not two ways to say yes.
    letters = {label for label in labels if len(label) == 1 and label.isalpha()}
    yes, no = _coded(labels) if letters <= POSITIVE | NEGATIVE else ([], [])
    ones = [positive]
    if positive in POSITIVE and no:
        ones = yes
    elif positive in no and yes:
        ones = no
    elif positive not in labels:
        raise WhichIsPositiveError(
            f"No outcome is {quoted(positive)}. The positive label must be one of those in the "
            f"column: {listed(labels)}."
        )
    return ones, [label for label in labels if label not in ones]
