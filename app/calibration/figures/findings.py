"""A finished audit, made ready for the page."""

import csv
import io
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from app.calibration.audit import Audit, audit
from app.calibration.bins import Strategy
from app.calibration.figures import diagram, report
from app.calibration.sample import Sample
from app.expressions.display import format_fixed
from app.words import shortened, spreadsheet_text


def present(sample: Sample, title: str, count: int, strategy: Strategy) -> Mapping[str, Any]:
    """The variables of the result's template."""
    result = audit(sample.p, sample.y, count, strategy)
    blank = "(empty cell)" if "(blank)" in sample.groups else "(blank)"  # Excel writes “(blank)”.
    groups = {
        name or blank: audit(sample.p[rows], sample.y[rows], count, strategy, len(sample.groups))
        for name, rows in sample.groups.items()
    }
    chart = diagram.diagram(result.bins)
    scores, used = report.scores(result), report.rows_used(sample)
    shown = [_group(name, group) for name, group in groups.items()]
    summary = "; ".join(f"{score.name} {score.value}" for score in scores)
    panels = [([f"{g['name']} ({g['count']})", g["headline"]], g["chart"]) for g in shown]
    return {
        "title": title,
        "headline": report.headline(result),
        "used": used,
        "warning": report.warning(result),
        "reading": report.reading(result),
        "scores": scores,
        "chart": chart,
        "description": diagram.describe(result.bins),
        "rows": diagram.bin_rows(result.bins),
        "svg": _data_url("image/svg+xml", chart.standalone(title, [used, f"{summary}."], panels)),
        "csv": _data_url("text/csv", _bins_csv(result, groups)),
        "groups": shown,
        "legend": diagram.shared_legend(),
    }


def _group(name: str, result: Audit) -> Mapping[str, Any]:
    return {
        "name": shortened(name),
        "count": f"{result.overall.count:,}",
        "headline": report.headline(result),
        "miscalibrated": result.is_miscalibrated,
        "mean_p": format_fixed(result.overall.stated),
        "frequency": format_fixed(result.overall.observed),
        "interval": diagram.interval(*result.overall.interval),
        "brier": report.score_text(result.brier),
        "chart": diagram.small_diagram(result.bins, diagram.describe(result.bins)),
        "rows": diagram.bin_rows(result.bins),
    }


def _bins_csv(whole: Audit, groups: Mapping[str, Audit]) -> str:
    """With groups, a first column names them, and all the rows together come first."""
    rows: list[dict[str, Any]] = report.bin_records(whole.bins)
    if groups:
        rows = [
            {"group": spreadsheet_text(name[:200]), **record}
            for name, result in [("(all)", whole), *groups.items()]
            for record in report.bin_records(result.bins)
        ]
    # Excel needs a byte-order mark to read the names as UTF-8.
    text = io.StringIO()
    text.write("" if all(map(str.isascii, groups)) else "\ufeff")
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _data_url(media_type: str, content: str) -> str:
    """A download embedded in the page, so that the server need not store it."""
    return f"data:{media_type};charset=utf-8,{quote(content)}"
