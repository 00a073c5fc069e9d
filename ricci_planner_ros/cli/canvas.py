"""A sheet of floor to draw on, and the ways to put it in a file or a window."""

import io
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.errors import InputError
from ..core.extras import needs_extra
from .console import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Bounds = tuple[float, float, float, float]  # left, right, bottom and top, in metres

INK, FAINT = "#1f2933", "#7b8794"
STILL_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
DPI = 150
OCTREE = 2  # Image.Quantize.FASTOCTREE, which Pillow before 9.1 names otherwise
WIDTH, TALLEST = 9.0, 8.0  # inches of floor
LEFT, RIGHT, BELOW, ABOVE = 0.9, 0.35, 1.1, 0.95  # inches of margin


def check_format(path: Path | None, animated: bool = False) -> None:
    """Fail before the long work, not after it."""
    if path is None:
        return
    formats = (".gif",) if animated else STILL_FORMATS
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: this picture's name must end in {' or '.join(formats)}")
    with needs_extra("plot", "drawing"):
        import matplotlib  # noqa: F401


def bounds_of(points: np.ndarray, margin: float) -> Bounds:
    """A view round the points, widened so that it is neither a thin strip nor a tall one."""
    low, high = points.min(axis=0), points.max(axis=0)
    width, height = (high - low) * 1.04 + 2 * margin
    width, height = max(width, height * WIDTH / TALLEST), max(height, width / 3)
    x, y = (low + high) / 2
    return x - width / 2, x + width / 2, y - height / 2, y + height / 2


class Canvas:
    """Axes in metres at equal scale, under a title and above a legend."""

    def __init__(self, bounds: Bounds, title: str, subtitle: str, in_window: bool = False) -> None:
        self.bounds = left, right, bottom, top = bounds
        height = WIDTH * (top - bottom) / (right - left)
        across, up = LEFT + WIDTH + RIGHT, BELOW + height + ABOVE
        self.figure = new_figure((across, up), in_window)
        axes = self.figure.add_axes((LEFT / across, BELOW / up, WIDTH / across, height / up))
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", autoscale_on=False)
        axes.set_xlabel("x (m)", color=FAINT, fontsize=9)
        axes.set_ylabel("y (m)", color=FAINT, fontsize=9)
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.tick_params(colors=FAINT, labelsize=8, length=2)
        for spine in axes.spines.values():
            spine.set_color("#cbd2d9")
        self.axes = axes
        self._title = self.figure.text(
            LEFT / across, 1 - 0.2 / up, "", va="top", color=INK, size=13, weight="bold"
        )
        self._subtitle = self.figure.text(
            LEFT / across, 1 - 0.5 / up, "", va="top", color=FAINT, size=9.5
        )
        self.caption(title, subtitle)

    def caption(self, title: str, subtitle: str) -> None:
        for label, text in ((self._title, title[:80]), (self._subtitle, subtitle)):
            label.set_text(textwrap.fill(as_text(text), 125, max_lines=2, break_on_hyphens=False))

    def in_view(self, points: np.ndarray) -> np.ndarray:
        left, right, bottom, top = self.bounds
        x, y = points.T
        return (x >= left) & (x <= right) & (y >= bottom) & (y <= top)

    def points_per_metre(self) -> float:
        return 72 * WIDTH / (self.bounds[1] - self.bounds[0])

    def image(self, pixels: np.ndarray, extent: Bounds, **style: Any) -> Any:
        return self.axes.imshow(pixels, extent=extent, origin="lower", **style)

    def key(self, label: str, colour: str, marker: str = "s") -> None:
        """A legend entry for something that was drawn as an image or as specks."""
        self.axes.plot([], [], marker, color=colour, label=label, markersize=8)

    def add_legend(self) -> None:
        self.figure.legend(loc="lower center", ncol=7, frameon=False, fontsize=9, labelcolor=INK)

    def snapshot(self) -> Any:
        """A Pillow image of 256 colours. An octree keeps those of small marks."""
        from PIL import Image

        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="tiff", dpi=100)
        return Image.open(buffer).convert("RGB").quantize(method=OCTREE)

    def finish(self, path: Path | None) -> None:
        """Write the picture, or with no path show the window that it was made for."""
        self.add_legend()
        write_or_show(self.figure, path)


def as_text(words: str) -> str:
    """A file's name is not a formula."""
    return one_line(words).replace("$", r"\$")


def write_or_show(figure: "Figure", path: Path | None) -> None:
    if path:
        figure.savefig(path)
    else:
        from matplotlib import pyplot

        pyplot.show()


def new_figure(size: tuple[float, float], in_window: bool) -> "Figure":
    with needs_extra("plot", "drawing"):
        from matplotlib.figure import Figure
    if not in_window:
        return Figure(figsize=size, dpi=DPI)
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=size)
    if figure.canvas.required_interactive_framework is None:
        raise InputError("no window can be opened here; name a picture with -o")
    return figure
