"""The demo in two acts: teach and repeat, then a door that has been shut."""

from pathlib import Path

from ..core.planner import Planner
from ..sim.localisation import ErrorModel
from . import scenarios
from .graph import Graph
from .picture import Act, draw
from .report import report
from .session import Session

ERRORS = ErrorModel(pose_error=0.04, odometry_drift=0.03)


def play(folder: Path, gazebo: bool) -> bool:
    memory, picture = folder / "home.npz", folder / "demo.png"
    memory.unlink(missing_ok=True)
    with Graph(folder / "act1") as graph:
        session = Session(graph, "home", gazebo=gazebo, errors=ERRORS)
        home = session.world
        print(
            f"Its pose is {100 * ERRORS.pose_error:g} cm off along each axis, and its odometry "
            f"drifts by {ERRORS.odometry_drift:.0%}."
        )
        print("Act 1: the robot is led round a home once, then sent to five goals.", flush=True)
        planner = session.start_planner(use_scan=False, memory_file=memory)
        tour, drives = scenarios.teach_and_repeat(session)
        planner.stop()  # It saves its memory as it shuts down.
        taught = Planner.load(memory)
        print(f"  {tour.length:.0f} m of track left {taught.sample_count} samples.")
        succeeded = report(drives, home) and tour.succeeded

    print("Act 2: the planner restarts with a laser, and a door has been shut.", flush=True)
    with Graph(folder / "act2") as graph:
        # Slower: time that runs fast would make every replan seem late.
        session = Session(graph, "home", session.poses[-1], gazebo, speed=2.0, errors=ERRORS)
        planner = session.start_planner(memory_file=memory)
        detour = scenarios.closed_door(session)
        planner.stop()
        succeeded &= report([detour], session.world)
    first = "With no map and an imperfect pose, it plans from its own track alone."
    second = "Its laser proves floor, remembers walls, and finds the door shut. It goes round."
    acts = [
        Act("Led around once", first, home, taught, drives),
        Act("A door closes", second, home, Planner.load(memory), [detour], session.boxes),
    ]
    draw(acts, picture)
    print(f"Picture: {picture}")
    return succeeded
