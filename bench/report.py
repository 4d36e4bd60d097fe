"""Results as a Markdown table and as a chart."""

import math
from html import escape

from contest import Row

HEADER = "| work | peer | tfops | peer's | speed | spread | target |\n|---|---|--:|--:|--:|--:|---|"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def is_missed(row: Row) -> bool:
    """A target inside the spread is not met."""
    return row.target is not None and min(row.speed, row.spread[0]) < row.target


def verdict(row: Row) -> str:
    if not is_missed(row):
        return "met"
    return "**missed**" if row.spread[1] < (row.target or 0) else "**inside the spread**"


def table_line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:.3g}×, {verdict(row)}"
    cells = [row.work, row.peer, duration(row.ours), duration(row.theirs), f"{row.speed:.3g}×"]
    spread = " to ".join(f"{speed:.3g}" for speed in row.spread)
    return f"| {' | '.join(cells)} | {spread} | {target} |"


def chart(rows: list[Row]) -> str:
    """A bar for each row on a logarithmic axis, from 1× to its speed, with a tick at its target."""
    step, top, width = 22, 50, 980
    bottom = top + step * len(rows)

    def place(speed: float) -> float:
        return round(610 + 125 * math.log10(speed), 1)

    def text(x: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 12}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(
            10, 20, "start", "The speed of tfops, as a multiple of each peer's. Ticks are targets."
        ),
    ]
    for speed in [0.1, 1, 10, 100]:
        parts.append(f'<path d="M{place(speed)} {top - 4}V{bottom}" stroke="#ccc"/>')
        parts.append(text(place(speed), top - 10, "middle", f"{speed:g}×"))
    for index, row in enumerate(rows):
        y = top + step * index
        left, right = sorted([place(1), place(row.speed)])
        colour = "#c0392b" if is_missed(row) else "#2f6db0" if row.target else "#9aa5b1"
        parts.append(text(470, y + 15, "end", f"{row.work}: {row.peer}"))
        parts.append(f'<path d="M{left} {y + 4}H{right}v14H{left}z" fill="{colour}"/>')
        if row.target:
            parts.append(f'<path d="M{place(row.target)} {y + 1}v20" stroke="black"/>')
        end = max(right, place(row.target or 1))
        parts.append(text(end + 6, y + 15, "start", f"{row.speed:.3g}×"))
    return "\n".join([*parts, "</svg>\n"])
