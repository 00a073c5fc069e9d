"""A driving policy over its floor."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from ..control.kinematics import Command, advance
from ..qprl import Policy, StateUnknown
from ..qprl.driving import goal_at, state_of
from .canvas import INK, as_text, new_figure, write_or_show

PIXELS, RUNS, LONGEST_RUN, SUBSTEPS = 36, 8, 200, 5
YAWS = np.arange(4) * math.pi / 2
RUN = "#d62246"


def draw(policy: Policy, path: Path | None, name: str, goal: Sequence[float] | None) -> None:
    logged = policy.state_box.out_of(policy.landmarks)
    places = logged[:, :2]
    low, high, tree = places.min(axis=0), places.max(axis=0), cKDTree(places)
    x, y = goal or places[tree.query(low + 0.8 * (high - low))[1]]
    target, near = goal_at(x, y), float((high - low).max()) / PIXELS
    policy.distance(logged[0], target)  # An unknown goal is refused here.
    grid = np.stack(np.meshgrid(*np.linspace(low, high, PIXELS).T), -1)
    values = np.full((PIXELS, PIXELS, 2), np.nan)
    for cell in map(tuple, np.argwhere(tree.query(grid)[0] < 1.5 * near)):
        own = []
        for state in state_of([(*grid[cell], yaw) for yaw in YAWS]):
            with suppress(StateUnknown):
                own.append((policy.potential(state), policy.distance(state, target)))
        values[cell] = np.mean(own, axis=0) if own else np.nan

    figure = new_figure((12.0, 5.0), in_window=path is None)
    figure.suptitle(as_text(f"{name}: a learned policy, with no proof"), color=INK, weight="bold")
    titles = "The potential Φ", "The cost to go, and runs of an ideal robot"
    for number, (axes, title) in enumerate(zip(figure.subplots(1, 2), titles, strict=True)):
        image = axes.pcolormesh(grid[..., 0], grid[..., 1], values[..., number], cmap="viridis")
        figure.colorbar(image, ax=axes, shrink=0.8, label="cost, averaged over headings")
        axes.set(title=title, aspect="equal", xlabel="x (m)", ylabel="y (m)")
    for start in np.random.default_rng(0).choice(logged, RUNS):
        axes.plot(*_run(policy, start, target, 2 * near).T, color=RUN, marker="o", markevery=[0])
    axes.plot(x, y, "*", color="white", markeredgecolor=INK, markersize=18)
    figure.tight_layout()
    write_or_show(figure, path)


def _run(policy: Policy, start: np.ndarray, goal: np.ndarray, near: float) -> np.ndarray:
    """With no walls and no inertia."""
    poses = [(start[0], start[1], math.atan2(start[3], start[2]))]
    with suppress(StateUnknown):
        for step in range(LONGEST_RUN * SUBSTEPS):
            if math.dist(poses[-1][:2], goal[:2]) < near:
                break
            if not step % SUBSTEPS:
                command = Command(*policy.act(state_of(poses[-1]), goal))
            poses.append(advance(poses[-1], command, policy.about["driving"]["period"] / SUBSTEPS))
    return np.array(poses)[:, :2]
