"""Race the planner against its peers and its own ablations: `make bench`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from ricci_planner_ros import Planner

from . import paper
from .ablations import ablations
from .cases import DENSITY, RADIUS, Case, load_worlds, summary, timed
from .peers import PEERS
from .report import OUT, machine, table


def race(cases: dict[str, Case], scores: dict[str, dict[str, np.ndarray]]) -> Iterator[dict]:
    for name, case in cases.items():
        for peer, build in PEERS.items():
            (solve, size), took = timed(lambda build=build, case=case: build(case))
            rows = scores.setdefault(peer, {})[name] = case.score(solve)
            costs = {"build s": f"{took:.2f}", "MB": f"{size / 1e6:.1f}"}
            yield {"map": name, "planner": peer, **summary(rows), **costs}
        times = 1000 * case.marching_times
        yield {
            "map": name,
            "planner": "scikit-fmm",
            "answered": f"{np.isfinite(case.shortest).sum()}/{len(times)}",
            "length": "1",
            "ms": f"{np.median(times):.1f}",
            "p95 ms": f"{np.percentile(times, 95):.1f}",
        }
    for peer, by_map in scores.items():
        yield {"map": "all", "planner": peer, **summary(np.vstack(list(by_map.values())))}


def ablate(cases: dict[str, Case]) -> Iterator[dict]:
    scores: dict[str, list[np.ndarray]] = {}
    for case in cases.values():
        planner = Planner(RADIUS)
        planner.add_samples(case.samples)
        planner.refresh()
        for name, solve in ablations(planner).items():
            scores.setdefault(name, []).append(case.score(solve))
    return ({"variant": name, **summary(np.vstack(rows))} for name, rows in scores.items())


def plot(cases: dict[str, Case], scores: dict[str, dict[str, np.ndarray]]) -> None:
    figure, (by_time, by_length) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    shortest = np.concatenate([case.shortest for case in cases.values()])
    for peer, by_map in scores.items():
        rows = np.vstack(list(by_map.values()))
        by_time.semilogy(shortest, rows[:, 0], ".", label=peer, markersize=4)
        by_length.plot(np.sort(rows[:, 1]), np.linspace(0, 1, len(rows)))
    by_time.set(xlabel="shortest length, m", ylabel="query time, ms")
    by_length.set(xlabel="length ÷ shortest", ylabel="share of requests", xlim=(0.97, 1.25))
    by_time.legend()
    figure.savefig(OUT / "race.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="map YAML files, or folders of them")
    parser.add_argument("--pairs", type=int, default=100, help="requests on each map")
    parser.add_argument("--no-paper", action="store_true", help="skip the paper's experiments")
    arguments = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    print(f"{machine()}. Robot radius {RADIUS} m, {DENSITY} unordered samples/m².")
    worlds = load_worlds(arguments.maps)
    cases = {name: Case.on(world, arguments.pairs) for name, world in worlds.items()}
    scores: dict[str, dict[str, np.ndarray]] = {}
    table("Peers", race(cases, scores))
    plot(cases, scores)
    table("Ablations, over all maps", ablate(cases))
    if not arguments.no_paper:
        paper.report(*next(iter(worlds.items())))


if __name__ == "__main__":
    main()
