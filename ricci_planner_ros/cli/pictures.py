"""Pictures of what was learned, of a path, and of a refusal."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import NoRoom, NoRoute, PlanningError
from ..core.footprint import Footprint
from ..core.geometry import from_xy
from ..core.memory.known_map import Map
from ..core.metric.conformal import CONTRAST
from ..core.plan import Plan
from ..core.planner import Planner
from ..core.poses import Poses
from ..views import Survey, field_picture, lanes, survey
from .canvas import FAINT, INK, Canvas
from .framing import around, whole
from .options import with_options

FIELD, SAMPLE = ("#4f9fd1", "#e3f0f9"), "#1b4965"  # the field from cheap to costly
DENSITY, REMEMBERED = "#10306b", "#111111"
PATH, WARNING, START, GOAL = "#d7263d", "#f49d1a", "#1a936f", "#7b4fb3"
BODY = "#8a1626"
OURS, THEIRS = "#9bd9bf", "#c9b1ea"  # the islands of the start and of the goal
ISLANDS = ("#a07fd1", "#4dbb97", "#dc86b0", "#b89b68", "#8b96ab")
WALL, UNKNOWN = (82, 96, 109, 255), (235, 238, 241, 255)
MAX_SIDE = 1400  # pixels of field or map
MAX_SPECKS = 20_000


def overview(
    planner: Planner,
    title: str,
    backdrop: Map | None = None,
    in_window: bool = False,
) -> Canvas:
    """The field and samples, with the islands cut off from the largest, and narrow places."""
    ground, samples = survey(planner), planner.samples
    radius, islands = planner.settings.robot_radius, len(ground.island_areas)
    canvas = Canvas(whole(planner, backdrop), "", "", in_window)
    outside = int((~canvas.in_view(samples)).sum())
    hidden = f" ({outside:,} far off, not shown)" if outside else ""
    canvas.caption(
        title,
        f"{ground.area:,.1f} m² proven for a robot of radius {radius:g} m, in {islands:,} "
        f"{'island' if islands == 1 else 'islands'}, from {len(samples):,} samples{hidden}",
    )
    draw_ground(canvas, planner, backdrop)
    narrow = ground.points[ground.narrow & (ground.island == 0)]
    _draw_patch(canvas, narrow, radius, WARNING, "narrow place")
    for turn, colour in enumerate(ISLANDS):
        own = (ground.island > 0) & ((ground.island - 1) % len(ISLANDS) == turn)
        _draw_patch(canvas, ground.points[own], radius, colour, "" if turn else "separate islands")
    _draw_lanes(canvas, planner)
    return canvas


def route(
    planner: Planner, start: ArrayLike, goal: ArrayLike, plan: Plan, backdrop: Map | None = None
) -> Canvas:
    canvas = Canvas(around(planner, plan.points), *_verdict(plan))
    draw_ground(canvas, planner, backdrop)
    if planner.settings.prefer_traffic or planner.settings.one_way:
        _draw_lanes(canvas, planner)
    if plan.yaws is not None:
        draw_bodies(canvas, planner.settings.shape, Poses(from_xy(plan.points), plan.yaws))
    draw_path(canvas, plan.points)
    for number, (first, last) in enumerate(plan.unproven):
        draw_path(canvas, plan.points[first : last + 1], WARNING, "" if number else "unproven")
    draw_ends(canvas, start, goal)
    return canvas


def refusal(
    planner: Planner,
    start: Sequence[float],
    goal: Sequence[float],
    error: PlanningError,
    backdrop: Map | None = None,
) -> Canvas:
    """The islands of the start and the goal, and the gap to drive once to join them."""
    ground, radius = survey(planner), planner.settings.robot_radius
    reason = with_options(str(error))
    canvas = Canvas(
        around(planner, np.array([start[:2], goal[:2], *(error.gap or ())])), "No path", reason
    )
    draw_ground(canvas, planner, backdrop)
    for end in (start, goal):
        if planner.settings.heading_matters and len(end) == 3:
            draw_bodies(canvas, planner.settings.shape, Poses.of(np.array([end])), "")
    reach = max(radius, planner.settings.goal_tolerance)
    shores = error.gap if error.gap and isinstance(error, NoRoute) else (start[:2], goal[:2])
    ours, theirs = (_island_at(ground, shore, reach) for shore in shores)
    if ours != theirs or ours < 0:
        _draw_patch(canvas, ground.points[ground.island == ours], radius, OURS, "start's island")
        _draw_patch(canvas, ground.points[ground.island == theirs], radius, THEIRS, "goal's island")
    if error.gap and (ours != theirs or ours < 0 or isinstance(error, NoRoom)):
        x, y = np.transpose(error.gap)
        canvas.axes.plot(x, y, ":o", color=PATH, lw=2.2, ms=4, zorder=6, label="gap")
        if math.dist(*error.gap) * canvas.points_per_metre() < 30:  # Easy to overlook.
            canvas.axes.plot(x.mean(), y.mean(), "o", ms=34, mfc="none", mec=PATH, zorder=6)
    draw_ends(canvas, start, goal)
    return canvas


def save_settling(
    planner: Planner,
    start: ArrayLike,
    goal: ArrayLike,
    plan: Plan,
    steps: Sequence[tuple[str, np.ndarray]],
    backdrop: Map | None,
    path: Path,
) -> None:
    """A GIF of the traced steps, from the seed to the finished plan."""
    canvas = Canvas(around(planner, plan.points), "", "")
    draw_ground(canvas, planner, backdrop)
    if steps:
        canvas.axes.plot(*steps[0][1].T, color=INK, lw=0.9, zorder=5, label="seed")
    line = draw_path(canvas, plan.points)
    draw_ends(canvas, start, goal)
    canvas.add_legend()
    frames = [
        (("Settling", f"{label}: {np.hypot(*np.diff(points, axis=0).T).sum():.2f} m"), points)
        for label, points in steps
    ]
    images = []
    for caption, points in [*frames, (_verdict(plan), plan.points)]:
        canvas.caption(*caption)
        line.set_data(*points.T)
        images.append(canvas.snapshot())
    pauses = [1000, *[350] * (len(images) - 2), 2500]  # ms; linger on the seed and the result
    images[0].save(path, save_all=True, append_images=images[1:], duration=pauses, loop=0)


def draw_ground(canvas: Canvas, planner: Planner, backdrop: Map | None = None) -> None:
    """The map if there is one, the field over it, and the samples."""
    from matplotlib.colors import LinearSegmentedColormap

    if backdrop:
        _draw_map(canvas, backdrop)
    field = field_picture(planner, MAX_SIDE, canvas.bounds)
    (x, y), (rows, columns) = field.origin, field.omega.shape
    radius = planner.settings.robot_radius
    pixels = LinearSegmentedColormap.from_list("field", FIELD)(field.omega / CONTRAST)
    pixels[..., 3] = 0.85 * np.clip(field.clearance / (0.6 * radius), 0, 1)
    extent = (x, x + columns * field.resolution, y, y + rows * field.resolution)
    canvas.image(pixels, extent, interpolation="bilinear", zorder=2)
    canvas.key("field (darker is cheaper)", FIELD[0])
    if field.passes.any():
        canvas.image(density_pixels(field.passes), extent, interpolation="bilinear", zorder=2.5)
        canvas.key("density of passes", DENSITY)
    walls = planner.walls
    if len(walls := _at_most(walls[canvas.in_view(walls)], MAX_SPECKS)):
        size = np.clip(radius * canvas.points_per_metre() / 3, 1.2, 3.5)
        _draw_dots(canvas, walls, size, color=REMEMBERED, zorder=4.5)
        canvas.key("remembered walls", REMEMBERED, "s")
    samples = planner.samples
    samples = _at_most(samples[canvas.in_view(samples)], MAX_SPECKS)
    size = np.clip(radius * canvas.points_per_metre() / 5, 0.7, 2.2)
    _draw_dots(canvas, samples, size, color=SAMPLE, alpha=0.55, zorder=4)
    canvas.key("samples", SAMPLE, ".")


def density_pixels(passes: np.ndarray) -> np.ndarray:
    """One colour, the more opaque for more passes. A single pass shows beside a thousand."""
    from matplotlib.colors import to_rgba

    pixels = np.full((*passes.shape, 4), to_rgba(DENSITY))
    pixels[..., 3] = 0.85 * np.log1p(passes) / np.log1p(max(float(passes.max()), 2.0))
    return pixels


def draw_path(canvas: Canvas, points: np.ndarray, colour: str = PATH, label: str = "path") -> Any:
    from matplotlib.patheffects import withStroke

    halo = [withStroke(linewidth=4.2, foreground="white")]
    return canvas.axes.plot(
        *points.T, color=colour, lw=2.2, path_effects=halo, zorder=6, label=label or None
    )[0]


def draw_bodies(canvas: Canvas, shape: Footprint, path: Poses, label: str = "body") -> None:
    """The footprint about once in its own length, and at each end and cusp. A line points ahead."""
    marks = np.append(0, path.displacements(shape.circumscribed).cumsum()) // (1.5 * shape.reach)
    gears = np.sign(path.steps()[0])
    turning_points = np.flatnonzero((np.diff(marks)[1:] > 0) | (np.diff(gears) != 0)) + 1
    poses = path[np.concatenate([[0], turning_points, [len(path) - 1]])]
    loop = np.append(shape.outline(), [np.nan, 0, shape.outline().real.max(), np.nan])
    lines = (poses.places[:, None] + loop * np.exp(1j * poses.yaws)[:, None]).ravel()
    canvas.axes.plot(lines.real, lines.imag, color=BODY, lw=0.9, zorder=5.5, label=label or None)


def draw_ends(canvas: Canvas, start: ArrayLike, goal: ArrayLike) -> None:
    style: dict[str, Any] = {"mec": "white", "mew": 1.2, "zorder": 8}
    canvas.axes.plot(*np.asarray(start)[:2], "o", color=START, ms=11, label="start", **style)
    canvas.axes.plot(*np.asarray(goal)[:2], "*", color=GOAL, ms=18, label="goal", **style)


def heart(points: np.ndarray) -> np.ndarray:
    """The point nearest the middle, which for a ring is not the middle itself."""
    return points[np.hypot(*(points - points.mean(axis=0)).T).argmin()]


def _verdict(plan: Plan) -> tuple[str, str]:
    if plan.certified:
        return f"Certified path, {plan.length:.2f} m", f"proven clearance {plan.clearance:.3f} m"
    return f"Uncertified path, {plan.length:.2f} m", f"unproven stretches: {len(plan.unproven)}"


def _at_most(rows: np.ndarray, count: int) -> np.ndarray:
    if len(rows) <= count:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]


def _island_at(ground: Survey, point: ArrayLike, reach: float) -> int:
    """-1 where there is none within reach."""
    distance = np.hypot(*(ground.points - point).T)
    return int(ground.island[distance.argmin()]) if (distance <= reach).any() else -1


def _draw_map(canvas: Canvas, floor: Map) -> None:
    free, step = floor.free, -(-max(floor.free.cells.shape) // (2 * MAX_SIDE))
    canvas.axes.set_facecolor(f"#{bytes(UNKNOWN).hex()}")
    pixels = np.full((*free.cells[::step, ::step].shape, 4), 255, np.uint8)
    pixels[~free.cells[::step, ::step]] = UNKNOWN
    walls = floor.occupied.cells
    for axis in (0, 1):  # A thin wall must survive the coarsening.
        walls = np.logical_or.reduceat(walls, np.arange(0, walls.shape[axis], step), axis)
    pixels[walls] = WALL
    canvas.image(pixels, free.extent, interpolation="antialiased", zorder=1)


def _draw_dots(canvas: Canvas, points: np.ndarray, size: float, **style: Any) -> None:
    canvas.axes.plot(*points.T, "o", markersize=size, markeredgewidth=0, rasterized=True, **style)


def _draw_patch(canvas: Canvas, points: np.ndarray, radius: float, colour: str, label: str) -> None:
    """Ground as dots that merge into an area, and never shrink out of sight."""
    points = points[canvas.in_view(points)]
    if not len(points):
        return
    size = max(0.9 * radius * canvas.points_per_metre(), 3.0)  # typographic points
    cell = size / 3 / canvas.points_per_metre()
    points = points[np.unique(np.floor(points / cell) @ (1, 1j), return_index=True)[1]]
    _draw_dots(canvas, points, size, color=colour, zorder=3)
    if label:
        canvas.key(label, colour)


def _draw_lanes(canvas: Canvas, planner: Planner) -> None:
    points, directions, one_way = lanes(planner)
    directions = directions / np.hypot(*directions.T)[:, None]
    cell = 14 / canvas.points_per_metre()  # m that an arrow takes up
    for chosen, colour, label in ((~one_way, FAINT, "usual way"), (one_way, INK, "one-way lane")):
        rows = np.flatnonzero(chosen & canvas.in_view(points))
        rows = rows[np.unique(np.floor(points[rows] / cell) @ (1, 1j), return_index=True)[1]]
        if len(rows):
            canvas.axes.quiver(
                *points[rows].T, *directions[rows].T, color=colour, pivot="mid", zorder=7,
                angles="xy", scale_units="xy", scale=1.25 / cell, width=0.0022, headwidth=4,
            )  # fmt: skip
            canvas.key(label, colour, ">")
