"""Run the real nodes on a simulated robot. The exit status is 0 only if every drive succeeds."""

import argparse
import sys
from pathlib import Path

from ..core.errors import RicciError
from . import home, routes, track

MAP_HELP = "the true map, a map_server YAML file; the planner never sees it"


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m ricci_planner_ros.demo", description=__doc__)
    demos = parser.add_subparsers(dest="demo", required=True)

    def add(name: str, description: str | None) -> argparse.ArgumentParser:
        demo = demos.add_parser(name, help=description, description=description)
        demo.add_argument("-o", "--output", type=Path, help=f"a folder (default: out/{name})")
        if name != "track":
            demo.add_argument("--gazebo", action="store_true", help="not the kinematic robot")
        return demo

    add("home", home.__doc__)
    demo = add("track", track.__doc__)
    demo.add_argument("track", type=Path, help="a table of positions in driving order")
    demo.add_argument("map", help=MAP_HELP)
    demo.add_argument("--requests", type=_count, default=100, help="paths to ask for")
    demo.add_argument("--drives", type=_count, default=20, help="how many of them to drive")
    demo.add_argument("--seed", type=_count, default=1, help="chooses the places")
    demo = add("routes", routes.__doc__)
    demo.add_argument("map", help=MAP_HELP)
    demo.add_argument("routes", type=Path, help="one [(x, y), ...] a line; only the ends are used")
    return parser


def main() -> int:
    given = _parser().parse_args()
    gazebo = getattr(given, "gazebo", False)
    folder = given.output or Path("out", f"{given.demo}-gazebo" if gazebo else given.demo)
    try:
        if given.demo == "home":
            good = home.play(folder, gazebo)
        elif given.demo == "routes":
            good = routes.play(folder, given.map, given.routes, gazebo)
        else:
            good = track.play(
                folder, given.track, given.map, given.requests, given.drives, given.seed
            )
    except (RicciError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
