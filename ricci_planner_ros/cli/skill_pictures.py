"""A skill in the arm's space, beside its latent plane."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..skills import Motion, Skill
from ..skills.obstacles import Obstacles, Spheres
from .canvas import FAINT, INK, as_text, new_figure, write_or_show

MOTION, OBSTACLE = "#d62246", "#f0932b"
PIXELS, TRIADS = 160, 9


def draw(
    skill: Skill,
    path: Path | None,
    title: str,
    motion: Motion | None = None,
    obstacles: Obstacles = (),
) -> None:
    figure = new_figure((12.0, 5.6), in_window=path is None)
    figure.suptitle(as_text(title), color=INK, weight="bold")
    space = figure.add_axes((0.0, 0.03, 0.5, 0.9), projection="3d")
    _draw_space(space, skill, motion, Spheres.of(obstacles, 0.0))
    plane = figure.add_axes((0.56, 0.1, 0.41, 0.76))
    _draw_plane(plane, skill, motion, Spheres.of(obstacles, skill.settings.tool_radius))
    write_or_show(figure, path)


def _draw_space(axes: Any, skill: Skill, motion: Motion | None, spheres: Spheres) -> None:
    for poses in skill.demonstrations:
        axes.plot(*poses[:, :3].T, color=FAINT, linewidth=0.7, alpha=0.7)
    margin, positions = 2 * skill.settings.max_deviation, skill.tube.poses[:, :3]
    low, high = positions.min(axis=0) - margin, positions.max(axis=0) + margin
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 17), np.linspace(0, np.pi, 9))
    ball = np.array([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)])
    for centre, radius in zip(spheres.centres, spheres.radii, strict=True):
        axes.plot_wireframe(*(centre[:, None, None] + radius * ball), color=OBSTACLE, linewidth=0.6)
    if motion:
        axes.plot(*motion.positions.T, color=MOTION, linewidth=2.2, marker="o", markevery=[0])
    if motion and motion.orientations is not None:
        rows = np.linspace(0, len(motion.positions) - 1, TRIADS).astype(int)
        triads = Rotation.from_quat(motion.orientations[rows]).as_matrix() * (high - low).max() / 20
        for axis, colour in enumerate(("tab:red", "tab:green", "tab:blue")):
            axes.quiver(*motion.positions[rows].T, *triads[..., axis].T, color=colour, linewidth=1)
    for name, limits in zip("xyz", zip(low, high, strict=True), strict=True):
        axes.set(**{f"{name}lim": limits, f"{name}label": f"{name} (m)"})
    axes.set_box_aspect(high - low)
    axes.locator_params(nbins=4)
    axes.tick_params(colors=FAINT, labelsize=8)
    axes.view_init(32, -65 if high[0] - low[0] > high[1] - low[1] else -25)


def _draw_plane(axes: Any, skill: Skill, motion: Motion | None, spheres: Spheres) -> None:
    x, y = np.meshgrid(*np.linspace(*skill.roadmap.corners, PIXELS).T)
    codes = np.column_stack([x.ravel(), y.ravel()])
    stretch = np.linalg.det(skill.manifold.metric(codes)).clip(1e-16) ** 0.25
    distances = spheres.distances(skill.manifold.mean(codes)[:, :3])
    stretch *= np.sqrt(1 + spheres.bumps(distances).sum(axis=1))
    image = axes.pcolormesh(x, y, np.log10(stretch).reshape(x.shape), cmap="Blues", rasterized=True)
    axes.figure.colorbar(image, ax=axes, label="log₁₀ of the metres that a latent unit costs")
    for poses in skill.demonstrations:
        axes.plot(*skill.encode(poses).T, color=FAINT, linewidth=0.7)
    if (inside := (distances < spheres.radii).any(axis=1)).any():
        axes.contourf(x, y, inside.reshape(x.shape), [0.5, 1.5], colors=OBSTACLE)
    if motion:
        axes.plot(*motion.codes.T, color=MOTION, linewidth=2.2, marker="o", markevery=[0])
    axes.set_aspect("equal")
    axes.set_title("The latent plane and its metric", color=INK, size=10)
    axes.tick_params(colors=FAINT, labelsize=8)
