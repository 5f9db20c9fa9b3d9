"""Maps that pan and zoom. They have no background, since asking for tiles would tell a stranger where the case is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

Position = Sequence[float]  # longitude, latitude


def _rounded(positions: Iterable[Position]) -> list[list[float]]:
    return [[round(position[0], 7), round(position[1], 7)] for position in positions]


@dataclass
class Layer:
    """Shapes that the reader shows or hides together. A tooltip appears at a shape's first point."""

    name: str
    colour: str
    is_background: bool = False  # drawn, but left out when the view is fitted
    shapes: list[dict[str, Any]] = field(default_factory=list)

    def dot(self, position: Position, tooltip: str = "", size_px: float = 2.5, label: str = "") -> None:
        self.shapes.append({"dot": size_px, "at": _rounded([position]), "tooltip": tooltip, "label": label})

    def circle(self, centre: Position, radius_m: float) -> None:
        self.shapes.append({"circle": round(radius_m, 1), "at": _rounded([centre])})

    def line(self, positions: Iterable[Position], width_px: float = 1.0, tooltip: str = "") -> None:
        self.shapes.append({"line": width_px, "at": _rounded(positions), "tooltip": tooltip})

    def area(self, outline: Iterable[Position], opacity: float, tooltip: str = "") -> None:
        self.shapes.append({"area": round(opacity, 3), "at": _rounded(outline), "tooltip": tooltip})


def map_figure(caption: str, views: dict[str, Sequence[Layer]]) -> Markup:
    """The reader picks one of the named views at a time."""
    data = [
        {"name": name, "layers": [vars(layer) for layer in layers if layer.shapes]} for name, layers in views.items()
    ]
    return Markup(
        '<figure class="map"><figcaption>{0}</figcaption><div class="controls"></div>'
        '<canvas role="img" aria-label="{0}"></canvas><p class="readout"></p>'
        '<script type="application/json">{1}</script></figure>'
    ).format(caption, htmlsafe_json_dumps(data, separators=(",", ":"), allow_nan=False))
