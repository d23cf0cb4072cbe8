"""A finished audit, made ready for the page."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from app.calibration.audit import audit
from app.calibration.bins import Strategy
from app.calibration.sample import Sample
from app.figures import report
from app.figures.chart import legend
from app.figures.diagram import (
    BIN_KEY,
    DIAGONAL_KEY,
    bin_rows,
    describe,
    diagram,
    interval,
    small_diagram,
)
from app.pipeline.display import format_fixed
from app.words import shortened


def present(sample: Sample, title: str, count: int, strategy: Strategy) -> Mapping[str, Any]:
    """The variables of the result's template."""
    result = audit(sample.p, sample.y, count, strategy)
    chart, scores = diagram(result.bins), report.scores(result)
    used = report.rows_used(len(sample.p), sample.skipped, sample.left_out)
    summary = "; ".join(f"{score.name} {score.value}" for score in scores)
    return {
        "title": title,
        "headline": report.headline(result),
        "used": used,
        "positive": sample.positive,
        "reading": report.reading(result),
        "scores": scores,
        "chart": chart,
        "description": describe(result.bins),
        "rows": bin_rows(result.bins),
        "svg": _data_url("image/svg+xml", chart.standalone(title, [used, f"{summary}."])),
        "csv": _data_url("text/csv", report.bins_csv(result.bins)),
        "groups": [_group(sample, name, count, strategy) for name in sample.groups],
        "legend": legend([BIN_KEY, DIAGONAL_KEY]),
    }


def _group(sample: Sample, name: str, count: int, strategy: Strategy) -> Mapping[str, Any]:
    rows = sample.groups[name]
    result = audit(sample.p[rows], sample.y[rows], count, strategy, among=len(sample.groups))
    return {
        "name": shortened(name) or "(blank)",
        "count": f"{len(rows):,}",
        "headline": report.headline(result),
        "miscalibrated": result.is_miscalibrated,
        "mean_p": format_fixed(result.overall.stated),
        "frequency": format_fixed(result.overall.observed),
        "interval": interval(*result.overall.interval),
        "brier": report.score_text(result.brier),
        "chart": small_diagram(result.bins, describe(result.bins)),
        "rows": bin_rows(result.bins),
    }


def _data_url(media_type: str, content: str) -> str:
    """A download that travels in the page, so that the server need not remember it."""
    return f"data:{media_type};charset=utf-8,{quote(content)}"
