"""Arm skills: the paper's experiment, demonstrations left out in turn, and two peers."""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from ricci_planner_ros import PlanningError
from ricci_planner_ros.formats.demonstrations import DemonstrationOptions, read_demonstrations
from ricci_planner_ros.sim.arm import OBJECT, nearest_along, round_an_object
from ricci_planner_ros.skills import Motion, Skill, SkillSettings
from ricci_planner_ros.skills.obstacles import Spheres
from ricci_planner_ros.skills.query import Query

from .cases import timed
from .report import machine, table

TOOL, SPHERE = SkillSettings().tool_radius, 0.02  # m
Rows = Iterator[dict[str, object]]


def attempt(skill: Skill, *request: object) -> Motion | None:
    try:
        return skill.plan(*request)
    except PlanningError:
        return None


def hits(positions: np.ndarray, centre: np.ndarray, radius: float) -> bool:
    return bool(nearest_along(positions, [centre]).min() < radius + TOOL - 1e-9)


def length(path: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def spread(values: list[float], scale: float = 1.0, digits: int = 1) -> str:
    return "{:.{d}f} ({:.{d}f})".format(*np.percentile(values, [50, 95]) * scale, d=digits)


def end_to_end(unseen: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    return [rng.choice(unseen)[rng.integers(*rows)] for rows in ((30,), (170, 200))]


def paper(skill: Skill) -> Rows:
    rng, unseen = np.random.default_rng(0), round_an_object(20, seed=1)
    for name in ("at random", "blocking one side"):
        counts = np.zeros(4, int)
        for _ in range(200):
            centre, radius = rng.choice(unseen)[rng.integers(55, 145), :3], rng.uniform(0.01, 0.05)
            if name != "at random":
                centre, radius = rng.choice(unseen)[100, :3], 0.08
            if motion := attempt(skill, *end_to_end(unseen, rng), [(centre, radius)]):
                path = motion.positions
                other = path[np.abs(path[:, 1]).argmax(), 1] * centre[1] < 0
                counts += 1, hits(path, *OBJECT), hits(path, centre, radius), other
        names = "answered of 200", "hit the object", "hit the sphere", "took the other side"
        yield {"sphere": name} | dict(zip(names, counts.tolist(), strict=True))


def ablation(skill: Skill) -> Rows:
    """With max_deviation out of the way, only the metric keeps a geodesic near the data."""
    flat = replace(skill.manifold, bandwidth=1e6)
    for name, manifold in (("with the variance", skill.manifold), ("without", flat)):
        loose = Skill(
            skill.demonstrations, manifold, skill.encoder, SkillSettings(max_deviation=1.0)
        )
        solver = Query(manifold, loose.roadmap, loose.tube, loose.settings, Spheres.of([], 0))
        rng, unseen, paths = np.random.default_rng(0), round_an_object(20, seed=1), []
        for _ in range(100):
            ends = [rng.choice(unseen)[rng.integers(200), :3] for _ in "ab"]
            seed = loose.roadmap.codes[loose.roadmap.route(*ends, solver.spheres)]
            paths.append(manifold.mean(solver.geodesic(seed)[[*range(len(seed)), -1]])[:, :3])
        strays = [nearest_along(path, skill.tube.poses[:, :3]).max() for path in paths]
        yield {
            "metric": name,
            "furthest from the demonstrations, cm: median (p95)": spread(strays, 100),
            "hit the object, of 100": sum(hits(path, *OBJECT) for path in paths),
        }


def left_out(name: str, shown: list[np.ndarray], pairs: int) -> dict[str, object]:
    """The first request of each joins its ends, and the others any two of its poses."""
    rng, answered, strays, turns, passes, times = np.random.default_rng(0), [], [], [], [], []
    for number, own in enumerate(shown):
        rest = shown[:number] + shown[number + 1 :]
        skill, took = timed(lambda rest=rest: Skill.learn(rest))
        others, tree = np.vstack(rest), cKDTree(np.vstack(rest)[:, :3])
        times.append(took)
        for rows in [(0, -1), *np.sort(rng.integers(len(own), size=(pairs - 1, 2)))]:
            answered.append(bool(motion := attempt(skill, *own[list(rows)])))
            if not motion:
                continue
            path = motion.positions
            strays.append(nearest_along(path, tree.data).max())
            nearby = Rotation.from_quat(others[tree.query(path)[1], 3:])
            turns.append(
                np.median((nearby.inv() * Rotation.from_quat(motion.orientations)).magnitude())
            )
            free = path[cKDTree(path[[0, -1]]).query(path)[0] > SPHERE + TOOL]
            for centre in rng.choice(free, 1) if len(free) else ():
                bent = attempt(skill, *own[list(rows)], [(centre, SPHERE)])
                passes.append((bool(bent), bool(bent and hits(bent.positions, centre, SPHERE))))
                strays += [nearest_along(bent.positions, tree.data).max()] if bent else []
    passed, hit = np.sum(passes, axis=0)
    return {
        "task": name,
        "answered": f"{sum(answered)}/{len(answered)}",
        "end to end": f"{sum(answered[::pairs])}/{len(shown)}",
        "furthest, cm": f"{100 * max(strays):.2f}",
        "orientation, °: median (p95)": spread(turns, 180 / np.pi),
        "sphere passed": f"{passed}/{len(passes)}",
        "hit": hit,
        "training, s": f"{np.median(times):.0f}",
    }


def neighbour_graph(skill: Skill) -> Callable[..., np.ndarray]:
    """Dijkstra over demonstrated positions about 1 cm apart, with links of up to 3 cm."""
    positions = skill.tube.poses[:, :3]
    positions = positions[np.unique((positions / 0.01).round(), axis=0, return_index=True)[1]]
    tree = cKDTree(positions)
    links = tree.sparse_distance_matrix(tree, 0.03).tocsr()

    def solve(start: np.ndarray, goal: np.ndarray, centre: np.ndarray) -> np.ndarray | None:
        blocked = np.linalg.norm(positions - centre, axis=1) < np.hypot(SPHERE + TOOL, 0.015)
        costs = np.where(blocked[links.indices], np.inf, links.data)
        first, last = tree.query([start[:3], goal[:3]])[1]
        graph = csr_matrix((costs, links.indices, links.indptr))
        cost, previous = dijkstra(graph, indices=first, return_predecessors=True, limit=1e9)
        nodes = [last]
        while previous[nodes[-1]] >= 0:
            nodes.append(previous[nodes[-1]])
        return (
            np.vstack([start[:3], positions[nodes[::-1]], goal[:3]]) if cost[last] < 1e9 else None
        )

    return solve


def stochman_solver(skill: Skill, seeded: bool) -> Callable[..., np.ndarray]:
    """Its spline optimiser on our model and bumps, from a straight line or from our seed."""
    import torch
    from stochman.curves import CubicSpline
    from stochman.manifold import Manifold

    torch.set_num_threads(1)
    model = skill.manifold
    *layers, last = [torch.tensor(layer).float() for layer in model.decoder]
    centres, weights = torch.tensor(model.centres).float(), torch.tensor(model.weights).float()

    class Ours(Manifold):
        centre = torch.zeros(3)

        def metric(self, points: object) -> None:
            raise NotImplementedError("the optimiser asks only for a curve's energy")

        def curve_energy(self, curve: torch.Tensor) -> torch.Tensor:
            codes = values = curve.reshape(-1, 2)
            for layer in layers:
                values = values @ layer[:-1] + layer[-1]
                values = (values + (values * values + 0.25).sqrt()) / 2
            mean = values @ last[:-1] + last[-1]
            kernels = (((codes[:, None] - centres) ** 2).sum(2) / (-2 * model.bandwidth**2)).exp()
            lifted = torch.column_stack(
                [mean, (kernels @ weights + model.widest_spread**-2) ** -0.5]
            )
            away = ((mean[:, :3] - self.centre) ** 2).sum(1) / (SPHERE + TOOL) ** 2
            m = 1 + 1000 * (-away / 2).exp()
            return len(codes) * ((m[1:] + m[:-1]) / 2 * (lifted.diff(dim=0) ** 2).sum(1)).sum()

    manifold = Ours()

    def solve(start: np.ndarray, goal: np.ndarray, centre: np.ndarray) -> np.ndarray:
        from stochman.geodesic import geodesic_minimizing_energy

        manifold.centre, codes = torch.tensor(centre).float(), skill.encode(np.array([start, goal]))
        if seeded:
            spheres = Spheres.of([(centre, SPHERE)], TOOL)
            codes = skill.roadmap.codes[skill.roadmap.route(start[:3], goal[:3], spheres)]
        codes = torch.tensor(codes).float()
        curve = CubicSpline(codes[0], codes[-1], num_nodes=10)
        if seeded:
            curve.fit(torch.linspace(0, 1, len(codes)), codes)
        geodesic_minimizing_energy(curve, manifold, eval_grid=60)
        codes = curve(torch.linspace(0, 1, 100)).detach().numpy().reshape(-1, 2)
        return np.vstack([start[:3], model.mean(codes)[:, :3], goal[:3]])

    return solve


def race(name: str, skill: Skill, with_stochman: bool) -> Rows:
    """A sphere moves along a demonstration, and its two ends are joined at each of 40 places."""
    own = skill.demonstrations[1]
    solvers = {
        "this": lambda *ends: (m := attempt(skill, *ends[:2], [(ends[2], SPHERE)])) and m.positions,
        "neighbour graph": neighbour_graph(skill),
    }
    if with_stochman:
        solvers["stochman"] = stochman_solver(skill, False)
        solvers["stochman, from our seed"] = stochman_solver(skill, True)
    centres = own[np.linspace(0.15 * len(own), 0.85 * len(own), 40).astype(int), :3]
    for solver, solve in solvers.items():
        times, paths = [], []
        for centre in centres:
            began, path = time.perf_counter(), solve(own[0], own[-1], centre)
            times.append(time.perf_counter() - began)
            paths += [] if path is None else [(path, centre)]
        strays = [nearest_along(path, skill.tube.poses[:, :3]).max() for path, _ in paths]
        steps = [np.diff(path, axis=0) for path, _ in paths]
        ways = [s[(n := np.linalg.norm(s, axis=1)) > 0] / n[n > 0, None] for s in steps]
        bends = [np.arccos((way[1:] * way[:-1]).sum(axis=1).clip(-1, 1)).max() for way in ways]
        yield {
            "task": name,
            "solver": solver,
            "answered": len(paths),
            "hit": sum(hits(path, centre, SPHERE) for path, centre in paths),
            "over 4 cm away": sum(stray > 0.04 for stray in strays),
            "length, m": f"{np.median([length(path) for path, _ in paths]):.3f}",
            "sharpest corner, °": f"{np.degrees(np.median(bends)):.0f}",
            "ms: median (p95)": spread(times, 1000),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["paper", "left-out", "race"])
    parser.add_argument("tasks", type=Path, nargs="*", help="RoboTasks arrays: cm, and w first")
    parser.add_argument("--requests", type=int, default=30, help="for each demonstration left out")
    parser.add_argument("--stochman", action="store_true", help="race it too; it needs PyTorch")
    options = parser.parse_args()
    print(machine())
    reading = DemonstrationOptions(unit="cm", quaternion_order="wxyz")
    tasks = {path.stem: read_demonstrations([path], reading).runs for path in options.tasks}
    if options.part == "paper":
        skill, took = timed(lambda: Skill.learn(round_an_object()))
        print(f"Training took {took:.0f} s.")
        table("The paper's experiment", paper(skill))
        table("The variance term", ablation(skill))
    elif options.part == "left-out":
        table("Left out in turn", (left_out(*task, options.requests) for task in tasks.items()))
    else:
        skills = {n: Skill.learn(s) for n, s in {"object": round_an_object(), **tasks}.items()}
        table("A moving sphere", (r for s in skills.items() for r in race(*s, options.stochman)))


if __name__ == "__main__":
    main()
