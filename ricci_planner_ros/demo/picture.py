"""The demo's picture: planned against driven, over the field that the planner learned."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Rectangle
from matplotlib.patheffects import withStroke

from ..cli.canvas import FAINT, INK
from ..cli.pictures import DENSITY, FIELD, PATH, REMEMBERED, WARNING, density_pixels
from ..core.metric.conformal import CONTRAST
from ..core.planner import Planner
from ..sim.ground_truth import TrueMap
from ..sim.sdf import ROBOT_RADIUS
from ..sim.worlds import Box
from ..views import field_picture
from .session import Drive

WALL, FLOOR = "#b4bcc5", "#fbfaf7"
PLANNED: dict[str, Any] = {"color": "white", "lw": 4.6, "solid_capstyle": "round"}
DRIVEN: dict[str, Any] = {"color": PATH, "lw": 1.8}
ABANDONED: dict[str, Any] = {"color": INK, "lw": 1.5, "ls": (0, (2, 2))}


@dataclass
class Act:
    title: str
    caption: str
    world: TrueMap
    memory: Planner
    drives: list[Drive]
    boxes: list[Box] = field(default_factory=list)


def draw(acts: Sequence[Act], file: Path) -> None:
    figure = Figure(figsize=(7 * len(acts), 5.75), dpi=120)
    figure.subplots_adjust(0.015, 0.085, 0.985, 0.875, wspace=0.03)
    for axes, act in zip(figure.subplots(1, len(acts), squeeze=False)[0], acts, strict=True):
        _draw_act(axes, act)
    outlined = [withStroke(linewidth=6, foreground=FIELD[0])]
    keys = [
        Patch(color=FIELD[0], label="ground proven free"),
        Patch(color=DENSITY, label="density of passes"),
        Line2D([], [], label="remembered walls", color=REMEMBERED, ls="", marker="s", ms=5),
        Line2D([], [], label="planned", path_effects=outlined, **PLANNED),
        Line2D([], [], label="driven", **DRIVEN),
        Line2D([], [], label="first plan", **ABANDONED),
        Patch(color=WARNING, label="shut door"),
        Patch(color=WALL, label="true walls"),
    ]
    figure.legend(handles=keys, loc="lower center", ncol=8, frameon=False, fontsize=10.5)
    figure.savefig(file)


def _draw_act(axes: Any, act: Act) -> None:
    free, omega = act.world.free, field_picture(act.memory, 1000)
    solid = LinearSegmentedColormap.from_list("solid", [WALL, FLOOR])
    axes.imshow(free.cells, extent=free.extent, origin="lower", cmap=solid)
    pixels = LinearSegmentedColormap.from_list("field", FIELD)(omega.omega / CONTRAST)
    pixels[..., 3] = 0.9 * np.clip(omega.clearance / (0.6 * ROBOT_RADIUS), 0, 1)
    (x, y), (height, width) = omega.origin, np.multiply(omega.omega.shape, omega.resolution)
    for layer in (pixels, density_pixels(omega.passes)):
        extent = x, x + width, y, y + height
        axes.imshow(layer, extent=extent, origin="lower", interpolation="bicubic")
    axes.plot(*act.memory.walls.T, "s", color=REMEMBERED, ms=1.8, mew=0, zorder=3.5)
    for left, bottom, right, top in act.boxes:
        axes.add_patch(
            Rectangle((left, bottom), right - left, top - bottom, color=WARNING, zorder=3)
        )
    for number, drive in enumerate(act.drives, 1):
        for path in drive.paths[-1:]:
            axes.plot(*path.T, zorder=2, **PLANNED)
        if act.boxes and drive.paths:
            axes.plot(*drive.paths[0].T, zorder=4, **ABANDONED)
        axes.plot(*drive.trail[:, :2].T, zorder=5, **DRIVEN)
        _draw_disc(axes, drive.goal[:2], str(number) if len(act.drives) > 1 else "G", PATH)
    _draw_disc(axes, act.drives[0].trail[0, :2], "S", INK)
    axes.set(xlim=free.extent[:2], ylim=free.extent[2:])
    axes.set_axis_off()
    axes.text(0, 1.085, act.title, transform=axes.transAxes, color=INK, size=16, weight="bold")
    axes.text(0, 1.025, act.caption, transform=axes.transAxes, color=FAINT, size=11.5)


def _draw_disc(axes: Any, centre: Any, label: str, colour: str) -> None:
    axes.add_patch(Circle(centre, ROBOT_RADIUS * 1.1, fc=colour, ec="white", lw=1.5, zorder=6))
    axes.text(
        *centre, label, color="white", weight="bold", ha="center", va="center_baseline", zorder=7
    )
