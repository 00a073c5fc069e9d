"""Drives as a table."""

from collections.abc import Sequence

from ..sim.ground_truth import TrueMap
from ..sim.sdf import ROBOT_RADIUS
from .session import Drive

HEADINGS = (
    "outcome",
    "driven",
    "÷ shortest",
    "off path",
    "off goal",
    "off yaw",
    "clearance",
    "contacts",
)


def detour(drive: Drive, world: TrueMap) -> float:
    """The length driven over the shortest that the body could have."""
    return drive.length / world.shortest(drive.trail[0, :2], drive.goal[:2], ROBOT_RADIUS)


def report(drives: Sequence[Drive], world: TrueMap) -> bool:
    """Print a row for each drive, and return whether all succeeded."""
    print("".join(f"{heading:>12}" for heading in HEADINGS))
    for drive in drives:
        cells = (
            drive.state,
            f"{drive.length:.1f} m",
            f"{detour(drive, world):.2f}",
            f"{100 * drive.path_error:.1f} cm",
            f"{100 * drive.miss:.1f} cm",
            f"{drive.yaw_miss:.2f} rad",
            f"{drive.clearance:.2f} m",
            drive.contacts,
        )
        cause = "" if drive.succeeded else f"  FAILED: {drive.reason}"
        print("".join(f"{cell:>12}" for cell in cells) + cause, flush=True)
    return all(drive.succeeded for drive in drives)
