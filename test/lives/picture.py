"""Draw a life as it stands, with one answer and what is wrong with it."""

import textwrap

import numpy as np

from .geometry import circle, placed

BODY_EVERY = 40  # poses of a path between two drawings of the body


def draw(life, title, answer, place, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 8))
    axes = figure.add_axes((0.1, 0.14, 0.87, 0.75))
    free = life.world.walls.free
    axes.imshow(free.cells, "gray", vmin=-1, vmax=1, origin="lower", extent=free.extent)
    axes.plot(*life.planner.samples.T, ".", color="#b5dcb5", ms=2, label="samples")
    axes.plot(*life.planner.walls.T, ".", color="black", ms=2, label="remembered walls")
    for track in life.history.tracks:
        axes.plot(*track[:, :2].T, color="green", lw=0.6, label="truly driven")
    for thing in life.things:
        axes.fill(*thing.corners.T, color="orange", alpha=0.6, label="a thing")
    for thing in life.history.gone:
        axes.fill(*thing.corners.T, fill=False, ec="orange", ls=":", label="a thing that has gone")
    for name, keep_out in life.keep_outs.items():
        axes.fill(*keep_out.corners.T, color="purple", alpha=0.5, label="a keep-out")
        axes.annotate(name, keep_out.corners[0], color="purple")
    if answer:
        _draw_answer(axes, life, answer)
    if place is not None:
        axes.plot(*place, "o", color="red", mfc="none", ms=18, mew=2, label="the failure")
    handles, labels = axes.get_legend_handles_labels()
    named = dict(zip(labels, handles, strict=True))
    figure.legend(named.values(), named, loc="lower center", ncol=6, fontsize=8, markerscale=0.7)
    lines = [f"Seed {life.seed}: {life.robot}", *textwrap.wrap(title, 130)[:4]]
    figure.suptitle("\n".join(lines), fontsize=9, x=0.02, ha="left")
    axes.ticklabel_format(useOffset=False)
    axes.set(xlabel="x, m", ylabel="y, m")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def _draw_answer(axes, life, answer):
    body = life.body
    outline = circle(np.zeros(2), body.radius) if body.corners is None else body.corners
    if answer.request.is_driven_way:
        axes.plot(*life.way.reported[:, :2].T, color="teal", lw=2, label="the way, as reported")
    if answer.plan:
        axes.plot(*answer.whole_path[:, :2].T, "--", color="blue", lw=1, label="plan")
        axes.plot(*answer.proven_path[:, :2].T, color="blue", lw=2, label="proven")
    for pose in answer.proven_path[::BODY_EVERY]:
        axes.fill(*placed(outline, pose).T, fill=False, ec="blue", lw=0.4)
    axes.plot(*answer.request.start[:2], "s", color="blue", label="start")
    axes.plot(*answer.request.goal[:2], "*", color="blue", ms=12, label="goal")
