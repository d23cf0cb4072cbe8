"""Draws a chart as SVG, for a page or as a file of its own."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from app.charts.axes import Axis
from app.charts.marks import COLOURS, Area, ByWidth, Label, Labels, Mark, Rules
from app.content.phrase import join, typeset

NARROW, WIDE = 230, 380
"""The least width in pixels of a plot area on a phone, and of one that counts as wide."""
DIGIT = 0.6
"""The width of a digit, as a share of the type size."""


@dataclass(frozen=True)
class LegendEntry:
    """One entry of a legend. Its sample is drawn on a square from 0 to 1."""

    text: str
    sample: Sequence[Mark]

    def swatch(self, position: str = "") -> str:
        marks = "".join(mark.draw(Area(Axis(0, 1), Axis(0, 1))) for mark in self.sample)
        box = 'width="20" height="14" overflow="visible" aria-hidden="true"'
        return f"<svg {position}{box}>{marks}</svg>"


@dataclass(frozen=True)
class Chart:
    """Two axes and the marks between them. Put one in a template as `{{ chart }}`."""

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    description: str
    """What the chart shows, for someone who cannot see it."""
    height: int | None = None
    """The height of the plot area, in pixels. None makes it square."""
    below: int = 0
    """Pixels to keep free under the x axis, for a `Strip`."""
    legend: Sequence[LegendEntry] = ()

    def __html__(self) -> Markup:
        size = f"height:{self.height}px" if self.height else "aspect-ratio:1"
        padding = " ".join(f"{side}px" for side in self._margins())
        return Markup(
            f'<div class="chart{"" if self.height else " chart-square"}">'
            f'<div style="padding:{padding}"><svg role="img" style="{size}" '
            f'aria-label="{escape(self.description)}">{self._drawing()}</svg></div>'
            f"{legend(self.legend)}</div>"
        )

    def standalone(
        self,
        title: str,
        notes: Sequence[str] = (),
        panels: Sequence[tuple[Sequence[str], "Chart"]] = (),
    ) -> str:
        """An SVG file that needs no style sheet, with a title, the legend and notes.

        Below those come the panels, two to a row: small square charts, each under its captions.
        """
        width, edge = 440, 24
        top, right, _, left = self._margins()
        parts, y = [], edge

        def write(text: str, x: int, size: int, style: str, room: int = width + left) -> None:
            nonlocal y
            for line in textwrap.wrap(text, int(room / (size * DIGIT))):
                y += round(size * 1.4)
                parts.append(
                    f'<text x="{x}" y="{y}" font-size="{size}" {style}>{escape(line)}</text>'
                )

        def draw(chart: Chart, x: int, size: int) -> None:
            nonlocal y
            parts.append(
                f'<svg x="{x}" y="{y}" width="{size}" height="{chart.height or size}" '
                f'overflow="visible">{chart._drawing()}</svg>'
            )
            y += (chart.height or size) + chart._margins()[2]

        write(title, edge, 16, f'font-weight="600" fill="{COLOURS["ink"]}"')
        y += top + 12
        draw(self, edge + left, width)
        for entry in self.legend:
            parts.append(entry.swatch(f'x="{edge}" y="{y + 6}" '))
            write(entry.text, edge + 28, 12, f'fill="{COLOURS["ink"]}"')
            y += 3
        y += 4
        for note in notes:
            write(note, edge, 12, f'fill="{COLOURS["muted"]}"')
        size = (width - 2 * left) // 2
        for first in range(0, len(panels), 2):
            pair = list(zip(panels[first : first + 2], (0, width - size), strict=False))
            start = end = y + 12
            for (captions, _), x in pair:
                y = start
                for caption in captions:
                    write(caption, edge + left + x, 12, f'fill="{COLOURS["ink"]}"', size + left)
                end = max(end, y + 12)
            for (_, chart), x in pair:
                y = end
                draw(chart, edge + left + x, size)
        whole = (width + left + right + 2 * edge, y + edge)
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" role="img" '
            f'width="{whole[0]}" height="{whole[1]}" viewBox="0 0 {whole[0]} {whole[1]}" '
            'font-family="Helvetica, Arial, sans-serif">'
            f"<title>{escape(title)}</title><desc>{escape(self.description)}</desc>"
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>\n'
        )

    def _margins(self) -> tuple[int, int, int, int]:
        """Top, right, bottom and left, in pixels."""
        overhang = max((_width(text) / 2 for _, text in self.x.ticks), default=0)
        left = max((_width(text) + 8 for _, text in self.y.ticks), default=0)
        return (
            32 if self.y.label else 8,
            round(max(overhang, 4)),
            (22 if self.x.ticks else 4) + (20 if self.x.label else 0) + self.below,
            round(max(left, overhang)),
        )

    def _drawing(self) -> str:
        x, y = self.x, self.y
        grid = [((x.low, v), (x.high, v)) for v, _ in y.ticks]
        if not self.height:
            grid += [((v, y.low), (v, y.high)) for v, _ in x.ticks]
        ticks = [Label(v, y.low, text, dy=18) for v, text in x.ticks]
        crowded = sum(_width(tick.text) + 8 for tick in ticks) > NARROW
        guides: list[Mark] = [
            Rules(grid, "muted", width=1, opacity=0.2),
            ByWidth(Labels(ticks), Labels(ticks[::2])) if crowded else Labels(ticks),
            Labels([Label(x.low, v, text, -8, 4) for v, text in y.ticks], anchor="end"),
        ]
        if x.label:
            name = Label(x.high, y.low, join(x.label, " →"), dy=37 if x.ticks else 19)
            guides.append(Labels([name], x.tone, "end", size=13, bold=True))
        if y.label:
            name = Label(x.low, y.high, join("↑ ", y.label), -self._margins()[3], -17)
            guides.append(Labels([name], y.tone, "start", size=13, bold=True))
        area = Area(x, y)
        return "".join(mark.draw(area) for mark in (*guides, *self.marks))


def legend(entries: Sequence[LegendEntry]) -> Markup:
    items = "".join(f"<li>{e.swatch()}<span>{typeset(e.text)}</span></li>" for e in entries)
    return Markup(f'<ul class="legend">{items}</ul>' if entries else "")


def _width(text: str) -> float:
    return len(text) * 12 * DIGIT
