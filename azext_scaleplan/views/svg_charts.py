"""Draws charts for a browser. The shapes stretch with the window, and the labels stay legible."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ..definition import prose
from .charts import Chart, Charts, Curve, Line, Point, clock, levels, short
from .markup import tag, text

# Shapes are drawn on a square of this side, with zero at the bottom.
_SIDE = 1000
_MOST_CHANGES = 800
# A limit further above the peak than this would flatten the chart.
_MOST_HEADROOM = 10

Ticks = Sequence[tuple[float, str]]


def charts_html(charts: Charts) -> str:
    figures = [_chart(charts, chart) for chart in charts.charts]
    return "".join([*figures, tag("p", "Time from the start of the run", kind="axis")])


def _chart(charts: Charts, chart: Chart) -> str:
    limit = chart.limit if chart.limit and chart.limit[0] <= chart.peak * _MOST_HEADROOM else None
    highest = max(chart.peak, limit[0] if limit else 0)
    scale = levels(highest, 4, chart.in_seconds, least=0 if chart.in_seconds else 1)
    top, shapes, keys = scale[-1], [], []
    for line in chart.lines:
        kind = "main" if line is chart.lines[-1] else "other"
        keys.append(_key(kind, f"{line.name} peak {chart.spelled(line.peak)}".strip()))
        if line.losses:
            keys.append(_key(f"lost {kind}", f"{line.name} never done".strip()))
            shapes.append(tag("path", kind=f"lost {kind}", d=_bands(charts, line, kind)))
        outlines = list(_outlines(charts, line, top))
        if line.means and line.means != line.changes:
            highest_path = "".join(f"M{path}" for _, path in outlines)
            shapes.append(tag("path", kind=f"{kind} faint", d=highest_path))
            outlines = list(_outlines(charts, Line(line.name, line.means), top))
        if kind == "main":
            areas = (f"M{left} {_SIDE}L{path}V{_SIDE}Z" for left, path in outlines)
            shapes.append(tag("path", kind="area", d="".join(areas)))
        shapes.append(tag("path", kind=kind, d="".join(f"M{path}" for _, path in outlines)))
    if limit:
        shapes.append(tag("path", kind="limit", d=f"M0 {_y(limit[0] / top)}H{_SIDE}"))
    if chart.limit:
        keys.append(_key("limit" if limit else "", chart.limit[1]))
    rows = [(v / top, clock(v, scale[1]) if chart.in_seconds else short(v)) for v in scale]
    return _figure(chart.title, chart.note, keys, _plot(chart.title, shapes, charts.ticks(8), rows))


def _outlines(charts: Charts, line: Line, top: float) -> Iterator[tuple[float, str]]:
    """Where each unbroken stretch of the line begins, and its path."""
    changes = [(charts.share(second), value) for second, value in line.changes]
    if len(changes) > _MOST_CHANGES:
        columns = charts.columns(line, _MOST_CHANGES)
        changes = [(index / _MOST_CHANGES, value) for index, value in enumerate(columns)]
    distinct = [next(same) for _, same in groupby(changes, lambda change: change[1])]
    flats = [
        (_x(begin), _x(end), None if value is None else _y(value / top))
        for (begin, value), (end, _) in pairwise([*distinct, (1, None)])
    ]
    for known, group in groupby(flats, lambda flat: flat[2] is not None):
        if known:
            (left, right, y), *rest = group
            yield left, f"{left} {y}H{right}" + "".join(f"V{y}H{right}" for _, right, y in rest)


def _bands(charts: Charts, line: Line, kind: str) -> str:
    """Strips along the top, one above the other where two lines have them."""
    y = 70 if kind == "main" else 0
    spans = ((_x(charts.share(begin)), _x(charts.share(end))) for begin, end in line.losses)
    return "".join(f"M{left} {y}H{max(right, left + 3)}v60H{left}Z" for left, right in spans)


def curve_html(curve: Curve) -> str:
    longest = max(curve.limit or 0, *(point.seconds for point in curve.points))
    across = levels(longest, 8, in_seconds=True)
    up = levels(max(point.cost for point in curve.points), 4)

    def place(point: Point) -> tuple[float, float]:
        return point.seconds / across[-1], point.cost / up[-1]

    corners = (f"{_x(x)} {_y(y)}" for x, y in map(place, _frontier(curve.points)))
    shapes = [tag("path", kind="frontier", d=f"M{'L'.join(corners)}")]
    keys = [_key("dot", "passes"), _key("dot missed", "misses")]
    if curve.limit is not None:
        shapes.append(tag("path", kind="limit", d=f"M{_x(curve.limit / across[-1])} 0V{_SIDE}"))
        keys.append(_key("limit", f"target: {prose.duration(curve.limit)}"))
    dots = [
        tag(
            "i",
            tag("span", text(point.name)) if point.name else "",
            kind=f"dot {point.name}{'' if point.passed else ' missed'}",
            style="left:{:.1%};bottom:{:.1%}".format(*place(point)),
            title=point.description,
        )
        for point in sorted(curve.points, key=lambda point: point.name)
    ]
    columns = [(value / across[-1], clock(value, across[1])) for value in across]
    rows = [(value / up[-1], prose.number(value)) for value in up]
    plot = _plot(curve.cost_title, shapes, columns, rows, dots)
    figure = _figure("Cost", curve.cost_title, keys, plot, "tall")
    return figure + tag("p", text(curve.seconds_title), kind="axis")


def _frontier(points: Sequence[Point]) -> list[Point]:
    """Those that no other is both quicker and cheaper than."""
    found: list[Point] = []
    for point in sorted(points):
        if not found or point.cost < found[-1].cost:
            found.append(point)
    return found


def _figure(title: str, note: str, keys: list[str], plot: str, kind: str | None = None) -> str:
    name = tag("span", tag("b", text(title)), " ", text(note))
    return tag("figure", tag("figcaption", name, *keys), plot, kind=kind)


def _key(kind: str, words: str) -> str:
    return tag("span", tag("i", kind=kind) if kind else "", text(words), kind="key")


def _plot(
    title: str, shapes: list[str], columns: Ticks, rows: Ticks, dots: Sequence[str] = ()
) -> str:
    rules = [f"M{_x(share)} 0V{_SIDE}" for share, _ in columns]
    rules += [f"M0 {_y(share)}H{_SIDE}" for share, _ in rows]
    picture = tag(
        "svg",
        tag("path", kind="rules", d="".join(rules)),
        *shapes,
        viewBox=f"0 0 {_SIDE} {_SIDE}",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"Chart: {title}",
    )
    labels = [
        tag("span", text(label), kind=kind, style=f"{side}:{share:.1%}")
        for kind, side, ticks in (("x", "left", columns), ("y", "bottom", rows))
        for share, label in ticks
    ]
    return tag("div", picture, tag("div", *labels, aria_hidden="true"), *dots, kind="plot")


def _x(share: float) -> int:
    return round(_SIDE * max(0, min(1, share)))


def _y(share: float) -> int:
    return _SIDE - _x(share)
