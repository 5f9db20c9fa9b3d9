"""Charts as inline SVG, which prints well and needs no script."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

# Okabe and Ito's colours, which readers with colour blindness can tell apart, and two more.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#8c6d31", "#444444")
_WIDTH, _RIGHT, _TOP, _BOTTOM = 520, 26, 22, 44


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    is_log: bool = False
    write: Callable[[float], str] = "{:,.10g}".format

    @classmethod
    def of_shares(cls, label: str, high: float = 1.0) -> "Axis":
        return cls(label, 0, high, write=lambda share: f"{100 * share:.3g}%")

    @classmethod
    def of_decades(cls, label: str, values: Iterable[float]) -> "Axis":
        """A logarithmic axis around all the positive values."""
        logs = [math.log10(value) for value in values if value > 0] or [0.0]
        return cls(label, 10.0 ** math.floor(min(logs) - 1e-9), 10.0 ** math.ceil(max(logs) + 1e-9), is_log=True)

    def fraction(self, value: float) -> float:
        scale = math.log10 if self.is_log else float
        span = scale(self.high) - scale(self.low)
        return (scale(min(max(value, self.low), self.high)) - scale(self.low)) / span if span else 0.0

    def ticks(self) -> list[float]:
        if self.is_log:
            return [
                10.0**power for power in range(math.ceil(math.log10(self.low)), int(math.log10(self.high) + 1e-9) + 1)
            ]
        rough = (self.high - self.low) / 6 or 1.0
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(decade * multiple for multiple in (1, 2, 5, 10) if decade * multiple >= rough)
        return [step * index for index in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]


class Series(NamedTuple):
    name: str
    points: Sequence[tuple[float, float]]
    colour: str
    is_dashed: bool = False


class Bar(NamedTuple):
    name: str
    value: float
    colour: str
    low: float | None = None
    high: float | None = None


class Guide(NamedTuple):
    value: float
    label: str


class Plot:
    """A drawing area with an x axis. y is in pixels from the top."""

    def __init__(self, x_axis: Axis, height: float, left: float = 58) -> None:
        self.x_axis, self.height, self.left = x_axis, height, left
        self.right, self.top, self.bottom = _WIDTH - _RIGHT, _TOP, height - _BOTTOM
        self._shapes: list[Markup] = []
        for tick in x_axis.ticks():
            self.line(self.x(tick), self.top, self.x(tick), self.bottom, "grid")
            self.text(self.x(tick), self.bottom + 16, x_axis.write(tick))
        self.text((left + self.right) / 2, height - 8, x_axis.label)

    def x(self, value: float) -> float:
        return self.left + self.x_axis.fraction(value) * (self.right - self.left)

    def add(self, template: str, *values: object) -> None:
        self._shapes.append(Markup(template).format(*values))

    def line(self, x1: float, y1: float, x2: float, y2: float, style: str) -> None:
        self.add('<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>', style, x1, y1, x2, y2)

    def text(self, x: float, y: float, words: str, anchor: str = "middle") -> None:
        self.add('<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>', x, y, anchor, words)

    def box(self, low: float, high: float, y: float, height: float, fill: str, tooltip: str) -> None:
        template = '<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>'
        self.add(template, self.x(low), y, max(self.x(high) - self.x(low), 0.5), height, fill, tooltip)

    def figure(self, caption: str, keys: Iterable[tuple[str, str, bool]] = ()) -> Markup:
        """keys are the legend's names, each with its colour and whether it is dashed."""
        key = Markup('<span><i style="border-top: 3px {} {}"></i>{}</span>')
        legend = Markup().join(key.format("dashed" if dashed else "solid", shade, name) for name, shade, dashed in keys)
        return Markup(
            '<figure><figcaption>{0}</figcaption><svg role="img" aria-label="{0}" viewBox="0 0 {1} {2}">{3}</svg>'
            '<div class="legend">{4}</div></figure>'
        ).format(caption, _WIDTH, self.height, Markup().join(self._shapes), legend)


def line_chart(
    caption: str, series: Sequence[Series], x_axis: Axis, y_axis: Axis, guide: Guide | None = None
) -> Markup:
    plot = Plot(x_axis, height=300)

    def y(value: float) -> float:
        return plot.bottom - y_axis.fraction(value) * (plot.bottom - plot.top)

    for tick in y_axis.ticks():
        plot.line(plot.left, y(tick), plot.right, y(tick), "grid")
        plot.text(plot.left - 6, y(tick) + 4, y_axis.write(tick), "end")
    plot.text(0, 11, y_axis.label, "start")
    if guide:
        plot.line(plot.left, y(guide.value), plot.right, y(guide.value), "guide")
        plot.text(plot.right, y(guide.value) + 14, guide.label, "end")
    for line in series:
        plot.add(
            '<polyline class="{}" stroke="{}" points="{}"><title>{}</title></polyline>',
            "dashed" if line.is_dashed else "solid",
            line.colour,
            " ".join(f"{plot.x(across):.1f},{y(up):.1f}" for across, up in line.points),
            line.name,
        )
    return plot.figure(caption, [(line.name, line.colour, line.is_dashed) for line in series])


def bar_chart(caption: str, bars: Sequence[Bar], axis: Axis, guide: Guide | None = None) -> Markup:
    """Horizontal bars, each with its interval if it has one."""
    row_height, longest_name = 28, 24
    labels = [f"{bar.name[:longest_name]}{'…' * (len(bar.name) > longest_name)}" for bar in bars]
    plot = Plot(axis, _TOP + _BOTTOM + row_height * len(bars), left=16 + 7 * max(map(len, labels), default=0))
    for index, (bar, label) in enumerate(zip(bars, labels, strict=True)):
        middle = plot.top + row_height * (index + 0.5)
        plot.text(plot.left - 8, middle + 4, label, "end")
        plot.box(axis.low, bar.value, middle - 9, 18, bar.colour, f"{bar.name}: {axis.write(bar.value)}")
        if bar.low is not None and bar.high is not None:
            plot.line(plot.x(bar.low), middle, plot.x(bar.high), middle, "interval")
            for end in (bar.low, bar.high):
                plot.line(plot.x(end), middle - 5, plot.x(end), middle + 5, "interval")
    if guide:
        plot.line(plot.x(guide.value), plot.top - 4, plot.x(guide.value), plot.bottom, "guide")
        plot.text(plot.x(guide.value), plot.top - 9, guide.label)
    return plot.figure(caption)
