"""An audit in plain words, which claim no more than the sample allows."""

import math
from dataclasses import dataclass

import numpy as np

from app.calibration.audit import Audit
from app.calibration.bins import Bins
from app.calibration.figures.diagram import bin_rows, interval
from app.calibration.sample import Sample
from app.expressions.display import format_fixed, format_number, format_percent
from app.words import plural

VAGUE = 0.15
"""Bins whose intervals reach further than this either way say little."""
ENOUGH = 100
"""With at least this many rows, the report suggests fewer bins when the intervals are wide."""
UPSETS = 5
"""A sample in which the less likely outcome is expected fewer times says little about its rate."""
PRECISE = 0.01
"""A sample with fewer such outcomes is still informative if its intervals are this narrow."""
COARSE = 0.001
"""Rounding is worth a mention once it exceeds about this share of the rarer outcome's rate."""
FEW = 10
"""With fewer cases of either outcome, a sample says little about ranking."""


@dataclass(frozen=True)
class Score:
    name: str
    value: str
    meaning: str


def headline(audit: Audit) -> str:
    if not audit.is_miscalibrated:
        is_vague = _reach(audit.bins) > (VAGUE if _expected_upsets(audit) >= UPSETS else PRECISE)
        return "Too little data to tell" if is_vague else "No clear miscalibration"
    if audit.is_backwards:
        return "The probabilities point the wrong way"
    overall, confidence = audit.overall, audit.confidence
    shift = abs(overall.stated - overall.observed) if overall.surprising else 0
    if confidence and confidence.surprising:
        excess = confidence.stated - confidence.observed
        # When all probabilities lean one way the two gaps are equal, and “too high” is plainer.
        if abs(excess) > shift + 1e-9:
            return "Overconfident" if excess > 0 else "Underconfident"
    if shift:
        return f"Probabilities too {'high' if overall.stated > overall.observed else 'low'}"
    return "Miscalibrated in places"


def reading(audit: Audit) -> list[str]:
    """A few short paragraphs."""
    paragraphs = [_on_average(audit), _by_bin(audit), _blind_spots(audit), _ranking(audit)]
    caveat = (
        "This takes the rows to be independent, and new to the model. It says nothing of "
        "subgroups that were not looked at, or of data from another time or place."
    )
    return [*filter(None, paragraphs), caveat]


def warning(audit: Audit) -> str:
    """A warning about certain misses, or an empty string. They never decide the headline."""
    if not audit.certain_misses:
        return ""
    return (
        f"In {plural(audit.certain_misses, 'row')} the probability was exactly 0 or 1 and the "
        "opposite happened, so the log loss is infinite. Even a good model makes a few such "
        "misses if it is rounded, or if it counts votes as a random forest does. Keep those rows "
        "in: without them the model would look better than it is."
    )


def scores(audit: Audit) -> list[Score]:
    log_loss, auc = "In nats. Lower is better.", "Ranking alone: 0.5 is guessing, 1 is perfect."
    finite = []
    if audit.certain_misses:
        low, high = _decimal(audit.margin), _decimal(1 - audit.margin)
        meaning = f"The same, with 0 read as {low} and 1 as {high}."
        finite = [Score("Finite log loss", score_text(audit.finite_log_loss), meaning)]
        misses = plural(audit.certain_misses, "prediction")
        log_loss = f"{misses} gave probability 0 to what happened."
    if math.isnan(audit.auc):
        auc = "Every outcome is the same, so there is no pair to rank."
    mcb, dsc, unc = map(score_text, audit.split)
    return [
        Score("Brier score", score_text(audit.brier), "Mean squared error: MCB − DSC + UNC."),
        Score("Miscalibration (MCB)", mcb, "What recalibrating would gain on these very rows."),
        Score("Discrimination (DSC)", dsc, "What telling cases apart gains. Higher is better."),
        Score("Uncertainty (UNC)", unc, "The Brier score of always stating the base rate."),
        Score("Log loss", score_text(audit.log_loss), log_loss),
        *finite,
        Score("AUC", score_text(audit.auc), auc),
        Score("ECE", score_text(audit.bins.ece), "Mean gap in these bins; chance adds to it."),
    ]


def bin_records(bins: Bins) -> list[dict[str, float | None]]:
    """The bins at full precision, with None for what an empty bin lacks."""
    columns = {
        "lower": bins.edges[:-1],
        "upper": bins.edges[1:],
        "count": bins.counts,
        "positives": bins.positives,
        "mean_p": bins.mean_p,
        "frequency": bins.frequency,
        "wilson_low": bins.low,
        "wilson_high": bins.high,
    }
    return [
        {name: None if np.isnan(cells[i]) else cells[i].item() for name, cells in columns.items()}
        for i in range(len(bins.counts))
    ]


def rows_used(sample: Sample) -> str:
    """Say how many rows were used, and every choice that was made in reading them."""
    missing = "none skipped"
    if sample.skipped:
        missing = f"{sample.skipped:,} skipped for a missing value"
    bad = f", {sample.left_out:,} left out for a bad value" if sample.left_out else ""
    return " ".join([f"{plural(len(sample.p), 'row')} used, {missing}{bad}.", *sample.notes])


def score_text(value: float) -> str:
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    return format_fixed(value, 4)


def _decimal(value: float) -> str:
    return f"{value:.7f}".rstrip("0")


def _reach(bins: Bins) -> float:
    """How far the interval of a typical row's bin reaches on its longer side."""
    longer = np.maximum(bins.high - bins.frequency, bins.frequency - bins.low)
    return float(np.nansum(bins.counts * longer) / bins.counts.sum())


def _expected_upsets(audit: Audit) -> float:
    """How many rows should have the outcome that their probability makes less likely."""
    leaning, sure = (c.count, c.stated) if (c := audit.confidence) else (0, 0)
    return leaning * (1 - sure) + (audit.overall.count - leaning) / 2


def _on_average(audit: Audit) -> str:
    overall, confidence = audit.overall, audit.confidence
    verdict = "is more than chance explains" if overall.surprising else "could be chance"
    if overall.needs_rounding:
        verdict = "is more than chance alone explains, but it could come from rounding"
    text = (
        f"The mean probability is {format_fixed(overall.stated)}, and the observed frequency is "
        f"{format_fixed(overall.observed)} ({overall.happened:,} of {overall.count:,}; 95% Wilson "
        f"interval {interval(*overall.interval)})."
    )
    looks_equal = format_fixed(overall.stated) == format_fixed(overall.observed)
    if overall.surprising or overall.needs_rounding or not looks_equal:
        text += f" That gap {verdict}."
    if confidence and confidence.surprising:
        text += (
            f" On average the model was {format_percent(confidence.stated, 1)} sure of the "
            f"likelier outcome, and it was right {format_percent(confidence.observed, 1)} of the "
            "time. Chance does not readily explain this."
        )
    return text


def _blind_spots(audit: Audit) -> str:
    sentences = []
    if audit.rounding > COARSE * audit.split.unc:
        sentences.append(
            "The probabilities may have been rounded, so the tests let each be off by up to "
            f"{_decimal(audit.rounding)}. If the model gives more digits, audit those."
        )
    if not audit.is_miscalibrated and (upsets := _expected_upsets(audit)) < UPSETS:
        sentences.append(
            "The number of rows expected to have the less likely outcome is only "
            f"{format_number(float(f'{upsets:.2g}'))}, so its true rate could be well above the "
            "stated one without showing."
        )
    return " ".join(sentences)


def _by_bin(audit: Audit) -> str:
    bins, luck = audit.bins, "chance and rounding allow" if audit.rounding else "chance allows"
    if not audit.stray_bins:
        reach = _reach(bins)
        is_spread_thin = reach > VAGUE and audit.overall.count >= ENOUGH
        return (
            f"No single bin strays further than {luck}, given how many were looked at. That "
            "is no proof of calibration: a typical bin's frequency is known only to within about "
            f"{format_number(float(f'{reach:.2g}'))}."
            f"{' With fewer bins, each would say more.' * is_spread_thin}"
        )
    worst = max(audit.stray_bins, key=lambda i: abs(bins.frequency[i] - bins.mean_p[i]))
    row, count = bin_rows(bins)[worst], len(audit.stray_bins)
    return (
        f"{plural(count, 'bin')} {'strays' if count == 1 else 'stray'} further than {luck}, "
        f"given how many were looked at. The {'widest such ' * (count > 1)}gap is in "
        f"{row.span}: mean probability {row.mean_p}, frequency {row.frequency} "
        f"({row.positives} of {row.count}). Over all the bins the mean gap is "
        f"{format_fixed(bins.ece)}; whether that matters depends on what the probabilities are "
        "used for."
    )


def _ranking(audit: Audit) -> str:
    rarer = min(audit.overall.happened, audit.overall.count - audit.overall.happened)
    if not rarer:
        return "Every outcome is the same, so these rows say nothing about ranking."
    if rarer < FEW:
        return f"With only {plural(rarer, 'case')} of the rarer outcome, the AUC says little."
    text = (
        f"Ranking is a separate skill. The AUC is {format_fixed(audit.auc)}: that is how often a "
        "positive row has a higher probability than a negative one, with a tie as half."
    )
    if audit.confidence and audit.confidence.observed == 1:
        text += (
            " Every call is right: check that the outcome column holds what happened, and not the "
            "model's own predicted label."
        )
    if audit.is_backwards:
        text += " That is below guessing: check that the probabilities are for the positive label."
    return text
