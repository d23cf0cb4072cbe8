"""`eighty audit`: the audit block's numbers in a terminal."""

import json
import math
import textwrap
from dataclasses import astuple
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import click

from app.calibration import limits

if TYPE_CHECKING:
    from app.calibration.audit import Audit
    from app.calibration.sample import Sample


@click.command("audit")
@click.argument("file", type=click.File("rb"))
@click.option("--probability", required=True, metavar="COL", help="The probabilities' column.")
@click.option("--outcome", required=True, metavar="COL", help="The outcomes' column.")
@click.option("--positive", default="", metavar="LABEL", help="The outcome that counts as 1.")
@click.option("--percent", is_flag=True, help="The probabilities run from 0 to 100.")
@click.option("--sheet", "worksheet", metavar="NAME", help="Which sheet of a workbook to read.")
@click.option("--leave-out", is_flag=True, help="Go on without rows that hold a bad value.")
@click.option("--bins", type=click.IntRange(1, 100), default=10, help="How many bins (10).")
@click.option(
    "--strategy",
    type=click.Choice(["width", "count"]),
    default="width",
    help="Bins of equal width (the default) or equal count.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, at full precision.")
def command(
    file: BinaryIO,
    probability: str,
    outcome: str,
    positive: str,
    percent: bool,
    worksheet: str | None,
    leave_out: bool,
    bins: int,
    strategy: Literal["width", "count"],
    as_json: bool,
) -> None:
    """Check whether the probabilities in a CSV or .xlsx file are calibrated.

    COL is a column's name, or its number from 1. FILE may be - for standard input.
    """
    from app.calibration.audit import audit
    from app.calibration.bad_values import BadValuesError
    from app.calibration.choosing import find_columns
    from app.calibration.outcomes import WhichIsPositiveError
    from app.calibration.sample import SampleOptions, open_predictions, read_sample
    from app.tables.errors import TableError, WhichWorksheetError

    try:
        sheet = open_predictions(file.read(limits.MAX_BYTES + 1), worksheet)
        p, y = find_columns(sheet.names, probability, outcome)
        options = SampleOptions(p, y, positive, leave_out=leave_out, percent=percent)
        sample = read_sample(sheet, options)
    except BadValuesError as error:
        advice = " If the column holds percentages, add --percent." * error.may_be_percent
        advice += " Fix the file, or add --leave-out." * bool(error.rows)
        raise click.ClickException(f"{error}{advice}") from None
    except WhichWorksheetError as error:
        raise click.ClickException(f"{error} Use --sheet NAME.") from None
    except WhichIsPositiveError as error:
        raise click.ClickException(f"{error} Use --positive LABEL.") from None
    except TableError as error:
        raise click.ClickException(str(error)) from None
    del sheet  # It holds the whole file.
    result = audit(sample.p, sample.y, bins, strategy)
    click.echo(_as_json(sample, result) if as_json else _as_text(sample, result))


def _as_json(sample: "Sample", result: "Audit") -> str:
    from app.calibration.figures import report

    numbers: dict[str, Any] = {
        "n": result.overall.count,
        "skipped": sample.skipped,
        "left_out": sample.left_out,
        "mean_p": result.overall.stated,
        "mean_y": result.overall.observed,
        "brier": result.brier,
        "log_loss": "inf" if math.isinf(result.log_loss) else result.log_loss,
        "finite_log_loss": result.finite_log_loss,
        "auc": None if math.isnan(result.auc) else result.auc,
        "ece": result.bins.ece,
        **result.split._asdict(),
        "certain_misses": result.certain_misses,
        "rounding": result.rounding,
        "bins": report.bin_records(result.bins),
        "headline": report.headline(result),
        "warning": report.warning(result) or None,
        "reading": report.reading(result),
        "notes": sample.notes,
    }
    return json.dumps(numbers, indent=2, allow_nan=False)


def _as_text(sample: "Sample", result: "Audit") -> str:
    from app.calibration.figures import report
    from app.calibration.figures.diagram import bin_rows

    used, warning = textwrap.fill(report.rows_used(sample), 88), report.warning(result)
    paragraphs = [f"Warning: {warning}"] * bool(warning) + report.reading(result)
    heading = ("Bin", "Count", "Positives", "Mean probability", "Frequency", "95% Wilson interval")
    parts = [
        f"{click.style(report.headline(result), bold=True)}\n{used}",
        *(textwrap.fill(paragraph, 88) for paragraph in paragraphs),
        _aligned([astuple(score) for score in report.scores(result)], "<><"),
        _aligned([heading, *map(astuple, bin_rows(result.bins))], "<>>>>>"),
    ]
    # A redirected Windows console cannot write a true minus sign.
    return "\n\n".join(parts).replace("−", "-")


def _aligned(rows: list[tuple[str, ...]], sides: str) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(f"{c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=True)).rstrip()
        for row in rows
    )
