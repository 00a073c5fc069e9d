"""Run random lives against the planner. Exits with 1 if any failure is unexpected."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .runner import Tally, replay, tally_of

PROGRESS_EVERY = 50  # lives


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m lives", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="lives to run (default: 2000)")
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--seed", type=int, help="replay this life alone, with pictures")
    parser.add_argument("--jobs", type=int, default=1, help="processes (default: 1)")
    parser.add_argument("--out", type=Path, default=Path("out/lives"), help="folder for pictures")
    options = parser.parse_args(arguments)
    if min(options.count, options.jobs) < 1 or min(options.first, options.seed or 0) < 0:
        parser.error("--count and --jobs must be at least 1, and a seed at least 0")
    if options.seed is not None:
        return 0 if replay(options.seed, options.out) else 1

    total = Tally()
    for tally in _tallies(range(options.first, options.first + options.count), options.jobs):
        total.add(tally)
        if total.lives % PROGRESS_EVERY == 0:
            print(f"{total.lives} of {options.count} lives", file=sys.stderr)
    print(total, flush=True)
    for seed in sorted({seeds[0] for seeds in total.unexpected.values()}):
        replay(seed, options.out, say=lambda line: None)
    if total.unexpected:
        print(f"\n{options.out} has a picture of each unexpected kind. Replay a life with --seed.")
    return 0 if total.answers_enough and not total.unexpected else 1


def _tallies(seeds, jobs):
    if jobs == 1:
        yield from map(tally_of, seeds)
    else:
        with ProcessPoolExecutor(jobs) as pool:
            yield from pool.map(tally_of, seeds)


if __name__ == "__main__":
    sys.exit(main())
