"""Turn a map_server map into a Gazebo world. Occupied and unknown cells become walls."""

import argparse
import sys
from pathlib import Path

import numpy as np

from ..core.errors import InputError, RicciError
from .bodies import ROBOTS
from .scenes import SCENES, START, load_scene
from .sdf import world_sdf


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ricci-world", description=__doc__)
    parser.add_argument("map", help=f"a map_server YAML file, or one of: {', '.join(SCENES)}")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the SDF file to write")
    parser.add_argument(
        "--start",
        nargs=3,
        type=float,
        metavar=("X", "Y", "YAW"),
        help="the robot's pose in the map's frame (default: the place furthest from any wall)",
    )
    parser.add_argument("--robot", choices=ROBOTS, default="round", help="its shape and drive")
    options = parser.parse_args(arguments)
    try:
        world = load_scene(options.map)
        if not world.free.cells.any():
            raise InputError(f"{options.map} has no free cell")
        x, y = world.centres(world.to_wall == world.to_wall.max())[0]
        start = options.start or (START if options.map in SCENES else (x, y, 0.0))
        options.output.write_text(
            world_sdf(world, (start[0], start[1], start[2]), robot=options.robot)
        )
    except (RicciError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"Wrote {options.output}, with the robot at {np.round(start, 2).tolist()}.")
    return 0
