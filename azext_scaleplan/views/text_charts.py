"""Draws charts in characters."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .charts import Chart, Charts, Line, short
from .page import MARGIN, WIDTH
from .style import Style

_ROWS = 4
_SCALE_WIDTH = 7
_GUTTER = 2
_COLUMNS_FOR_A_TICK = 10


class _Glyphs(NamedTuple):
    # From empty to full.
    bars: str
    shade: str
    wall: str
    corner: str
    floor: str
    tick: str


_BLOCKS = _Glyphs(" ▁▂▃▄▅▆▇█", "░", "│", "└", "─", "┬")
_ASCII = _Glyphs(" .:#", "~", "|", "+", "-", "+")


def drawn(charts: Charts, style: Style) -> Iterator[str]:
    """Lines that are compared stand side by side, on the same scales."""
    glyphs = _BLOCKS if style.can_write("".join(_BLOCKS)) else _ASCII
    shown = [chart for chart in charts.charts if chart.in_text]
    names = [line.name for line in shown[0].lines]
    width = (WIDTH - MARGIN - _SCALE_WIDTH + _GUTTER) // len(names) - _GUTTER - 1
    if any(names):
        yield _row("", "", [f" {name:{width}}" for name in names])
    marks, labels = _time_axis(charts, width, glyphs)
    for chart in shown:
        panels = [_panel(charts, chart, line, width, glyphs, style) for line in chart.lines]
        for index, rows in enumerate(zip(*panels, strict=True)):
            title = style.painted(chart.title.ljust(MARGIN), "label")
            yield _row(*(("", "") if index else (title, short(chart.peak))), list(rows))
        yield _row("", "0", [glyphs.corner + marks] * len(names))
    yield _row("", "", [labels] * len(names))
    if _hides_dips(charts, width):
        shade = (
            f"; {glyphs.shade} is above its mean" if any(it.lines[0].means for it in shown) else ""
        )
        yield _row("", "", [f"Each column shows its highest point{shade}."])


def _row(title: str, scale: str, panels: list[str]) -> str:
    return f"{title:{MARGIN}}{scale:>{_SCALE_WIDTH - 1}} {(' ' * _GUTTER).join(panels)}".rstrip()


def _panel(
    charts: Charts, chart: Chart, line: Line, width: int, glyphs: _Glyphs, style: Style
) -> list[str]:
    full = len(glyphs.bars) - 1

    def heights(values: Iterable[float | None]) -> list[int]:
        """Anything above zero shows."""
        return [
            max(1, round(value / chart.peak * _ROWS * full)) if value else 0 for value in values
        ]

    def glyph(bar: int, peak: int) -> str:
        """The heights are from the bottom of the row."""
        return (
            glyphs.shade if bar <= 0 and peak * 2 >= full else glyphs.bars[max(0, min(full, bar))]
        )

    bars = tops = heights(charts.columns(line, width))
    if line.means and _hides_dips(charts, width):
        bars = heights(charts.mean_columns(line, width))
    rows = (
        "".join(
            glyph(bar - row * full, top - row * full) for bar, top in zip(bars, tops, strict=True)
        )
        for row in reversed(range(_ROWS))
    )
    tone = "main" if line is chart.lines[-1] else "other"
    return [glyphs.wall + style.painted(row, tone) for row in rows]


def _hides_dips(charts: Charts, width: int) -> bool:
    """Whether the app can shrink and grow again within a column."""
    return (charts.until - charts.since) / width > 60


def _time_axis(charts: Charts, width: int, glyphs: _Glyphs) -> tuple[str, str]:
    """The floor with its ticks, and the labels, which begin under the wall."""
    marks, labels = [glyphs.floor] * width, ""
    for share, label in charts.ticks(max(3, width // _COLUMNS_FOR_A_TICK)):
        column = min(width, int(share * width + 1e-9) + 1) if share else 0
        begin = max(0, min(column - (len(label) - 1) // 2, width + 1 - len(label)))
        if begin > len(labels) or not labels:
            labels = labels.ljust(begin) + label
            if column:
                marks[column - 1] = glyphs.tick
    return "".join(marks), labels.ljust(width + 1)
