"""Draw the figures of docs/method.md and docs/bodies.md into out/."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Circle

from ricci_planner_ros import Planner
from ricci_planner_ros.cli.pictures import FIELD, PATH, REMEMBERED, SAMPLE, density_pixels, route
from ricci_planner_ros.core.memory.known_map import Map
from ricci_planner_ros.sim import scenes, worlds
from ricci_planner_ros.sim.bodies import ROBOTS
from ricci_planner_ros.sim.ground_truth import walk
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error
from ricci_planner_ros.views import field_picture

from .cases import RADIUS
from .evidence import TRACK_STEP, teach
from .report import OUT

WORLD = worlds.floor(5, 3, [(0, 1.45, 3.4, 1.55)])
ROUTE = [(0.6, 1.05), (3.85, 1.05), (3.85, 1.95), (0.6, 1.95)]
ERROR = ErrorModel(0.15)


def panels(*titles: str) -> tuple[Any, Any]:
    figure, row = plt.subplots(1, len(titles), figsize=(13, 3.1), layout="constrained")
    for axes, title in zip(row, titles, strict=True):
        colours = ListedColormap(["#b4bcc5", "#fbfaf7"])
        axes.imshow(WORLD.free.cells, extent=WORLD.free.extent, origin="lower", cmap=colours)
        axes.set(title=title, xlim=(0, 5), ylim=(0, 3), xticks=[], yticks=[])
    return figure, row


def proof() -> None:
    figure, row = panels("Samples", "Known ground, and a seed", "The flowed path, and its body")
    planner, steps = Planner(RADIUS), []
    planner.add_samples(WORLD.sample(900, RADIUS, np.random.default_rng(0)))
    plan = planner.plan(ROUTE[0], ROUTE[-1], trace=lambda _, points: steps.append(points))
    row[0].plot(*planner.samples.T, ".", color=SAMPLE, ms=3)
    for axes in row[1:]:
        for centre in planner.samples:
            axes.add_patch(Circle(centre, RADIUS, color="#bcdcf0", lw=0))
    row[1].plot(*steps[0].T, ".-", color=SAMPLE, ms=4)
    for centre in plan.points[::8]:
        row[2].add_patch(Circle(centre, RADIUS, ec=PATH, fill=False, lw=0.6))
    row[2].plot(*plan.points.T, color=PATH)
    figure.savefig(OUT / "proof.png", dpi=100)


def bay() -> None:
    world, start, goal = scenes.yard(), (1.2, 0.9, 0.0), (3.0, 2.8, -np.pi / 2)
    planner = Planner(**ROBOTS["car"], allow_reversing=True)
    planner.add_map(world.free)
    canvas = route(planner, start, goal, planner.plan(start, goal), Map.of_floor(world.free))
    canvas.add_legend()
    canvas.figure.savefig(OUT / "bay.png", dpi=80)


def evidence() -> None:
    figure, row = panels(
        "80 passes, 15 cm off", "Their density, and the path", "With a laser: remembered walls"
    )
    true = walk([*ROUTE, *ROUTE[::-1]] * 40, TRACK_STEP)
    told = true + wandering_error(true, ERROR, np.random.default_rng(0))
    row[0].plot(*told.T, color=FIELD[0], lw=0.5)
    for axes, laser in zip(row[1:], (False, True), strict=True):
        planner = Planner(RADIUS)
        teach(planner, WORLD, true, told, laser)
        field = field_picture(planner, 1000)
        (x, y), (height, width) = field.origin, np.multiply(field.passes.shape, field.resolution)
        pixels = density_pixels(np.expm1(4 * field.passes / field.passes.max()))  # a linear scale
        axes.imshow(
            pixels, extent=(x, x + width, y, y + height), origin="lower", interpolation="bicubic"
        )
        axes.plot(*planner.walls.T, "s", color=REMEMBERED, ms=1.5, mew=0)
        axes.plot(*planner.plan(ROUTE[0], ROUTE[-1]).points.T, color=PATH)
    figure.savefig(OUT / "evidence.png", dpi=100)


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    proof()
    bay()
    evidence()
