"""Recognises a known mistake by what the code does, not by how it is written."""

from collections.abc import Sequence

from app.grading.answer_key import AnswerKey
from app.grading.compare import difference
from app.grading.results import Result
from app.grading.trials import Trial
from app.sandbox.child.codec import CodecError, decode


def recognise(key: AnswerKey, results: Sequence[Result]) -> int | None:
    """Return the index of the known mistake that best explains the first failure in the sample.

    Code has made a mistake if it fails in the same way on every trial that the mistake fails. It
    may have other bugs too. Unrelated bugs often raise the same exception, so a mistake that fails
    only by raising must also match on the trials that it passes.
    """
    tried = list(zip(key.sample, results, strict=False))
    first = next((i for i, (trial, result) in enumerate(tried) if not trial.passes(result)), None)
    if first is None:
        return None
    best, most = None, 0
    for index, (_, *known) in enumerate(key.mistakes):
        if first >= len(known) or not _alike(key.sample[first], results[first], known[first]):
            continue
        pairs = enumerate(zip(key.sample, known, strict=False))
        wrong = [i for i, (trial, result) in pairs if not trial.passes(result)]
        if (
            first in wrong
            and len(wrong) > most
            and all(i < len(results) and _alike(key.sample[i], results[i], known[i]) for i in wrong)
            and (
                any(known[i].returned for i in wrong)
                or all(i in wrong or trial.passes(r) for i, (trial, r) in enumerate(tried))
            )
        ):
            best, most = index, len(wrong)
    return best


def _alike(trial: Trial, one: Result, other: Result) -> bool:
    if one.returned and other.returned:
        try:
            return not difference(decode(one.data), decode(other.data), trial.tolerance)
        except CodecError:
            return False
    if one.raised and other.raised:
        return one.raised.type == other.raised.type
    return bool(one.stopped) and one.stopped == other.stopped
