"""Responses that the browser saves as files."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from flask import Response, send_file

from app.words import spreadsheet_text


def download(content: bytes, name: str, media_type: str) -> Response:
    safe = "".join(letter if letter.isalnum() or letter in "._" else "-" for letter in name)
    response = send_file(io.BytesIO(content), media_type, as_attachment=True, download_name=safe)
    response.headers["Cache-Control"] = "no-store"
    return response


def spreadsheet(name: str, rows: Iterable[Sequence[str | int]]) -> Response:
    """A CSV file, with the byte-order mark that Excel needs to read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    return download(text.getvalue().encode("utf-8-sig"), f"{name}.csv", "text/csv")


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
