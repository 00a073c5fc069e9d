"""A month of errands in closed loop, in an office that keeps changing."""

import argparse
import gc
import math
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from ricci_planner_ros import Plan, Planner, Recorder
from ricci_planner_ros.control.kinematics import STOP, Pose
from ricci_planner_ros.control.navigator import Outcome
from ricci_planner_ros.sim.closed_loop import Pace, drive_to_goal
from ricci_planner_ros.sim.crowd import RobotAmongPeople
from ricci_planner_ros.sim.errands import Errands
from ricci_planner_ros.sim.ground_truth import TrueMap, walk
from ricci_planner_ros.sim.localisation import ErrorModel, Localiser
from ricci_planner_ros.sim.robot import Robot, RobotModel
from ricci_planner_ros.sim.worlds import WALL, Box, floor

from .cases import RADIUS
from .report import OUT, machine, resident_mb, table

COLUMNS, ROWS, ROOM, DOOR = 4, 3, 4.0, 0.9  # rooms, and m
PEOPLE, FURNITURE, SHUT = 4, 8, 0.15  # The last is the share of doors.
PACE = Pace(
    step=0.1,
    steps_per_scan=5,
    driving={
        "max_speed": 1.0,
        "max_acceleration": 1.5,
        "corner_cut": 0.03,
    },
)
# Metres of driving between two of each:
CHANGE, RELOCALISATION, RESTART = 100, 2000, 5000
WRONG_BY, WRONG_FOR = 0.6, 30  # m, and steps, before a relocalisation
SPARE = 0.1  # m; a goal is reachable if a route leaves this much on each side


class Office:
    """Every wall between two rooms has a door."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._walls, self._doors = rng, list[Box](), list[Box]()
        for turned, (across, along) in enumerate([(COLUMNS, ROWS), (ROWS, COLUMNS)]):
            for x, y in ROOM * np.mgrid[1:across, :along].reshape(2, -1).T:
                jamb = round(y + rng.uniform(0.5, ROOM - 0.5 - DOOR), 1)
                spans = (y, jamb), (jamb + DOOR, y + ROOM + WALL), (jamb, jamb + DOOR)
                boxes = [(a, x, b, x + WALL) if turned else (x, a, x + WALL, b) for a, b in spans]
                self._walls += boxes[:2]
                self._doors.append(boxes[2])
        self._things: dict[int, Box] = {}  # shut doors, and then furniture, by number
        self.bare = self.world = self._built()

    def change(self, occupied: np.ndarray) -> None:
        """Open or shut a door, or move some furniture; but not onto anybody."""
        number = int(self._rng.integers(len(self._doors) + FURNITURE))
        x, y = self.bare.sample(1, 0.4, self._rng)[0]
        box = (
            self._doors[number]
            if number < len(self._doors)
            else (x - 0.3, y - 0.3, x + 0.3, y + 0.3)
        )
        self._things.pop(number, None)
        wanted = number >= len(self._doors) or self._rng.random() < SHUT
        if wanted and np.abs(occupied - complex(box[0] + box[2], box[1] + box[3]) / 2).min() > 1:
            self._things[number] = box
        self.world = self._built()

    def _built(self) -> TrueMap:
        boxes = [*self._walls, *self._things.values()]
        return floor(COLUMNS * ROOM + WALL, ROWS * ROOM + WALL, boxes, 0.05)


class SlippingLocaliser(Localiser):
    """Now and then it is plainly wrong for a while, and then puts itself right."""

    steps_wrong = 0

    def follow(self, true: Pose) -> None:
        super().follow(true)
        if self.steps_wrong:
            self.steps_wrong -= 1
            self.pose = self.pose[0] + WRONG_BY, *self.pose[1:]


class Soak:
    def __init__(self, seed: int, folder: Path) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._office, self._file = Office(rng), folder / "office.ricci"
        self._counts, self._times = Counter[str](), list[float]()
        self._watch(Planner(RADIUS))
        self._control = Planner(RADIUS)  # It never changes, so its time shows the machine's drift.
        self._control.add_map(self._office.bare.free)
        start = self._lead_round()
        bare = self._office.bare
        people = bare.sample(10 * PEOPLE, 0.3, rng)
        people = people[np.hypot(*(people - start[:2]).T) > 2][:PEOPLE]
        self._robot = RobotAmongPeople(bare, start, people, RobotModel(beams=180), seed)
        self._robot.time = self._led_for
        self._localiser = SlippingLocaliser(start, ErrorModel(0.1), seed)

    def run(self, kilometres: float, rows: int) -> Iterator[dict[str, object]]:
        robot, events = (
            self._robot,
            {CHANGE: self._change, RELOCALISATION: self._slip, RESTART: self._restart},
        )
        due = {period: period * 0.7 for period in events}
        for mark in np.linspace(0, 1000 * kilometres, rows + 1)[1:]:
            contacts, sizes, controls = robot.contacts, [], []
            while robot.driven < mark:
                self._errand()
                sizes.append((self._recorder.planner.model.nbytes / 1e6, resident_mb()))
                controls.append(self._time_control())
                for period, event in events.items():
                    if robot.driven >= due[period]:
                        due[period] += period
                        event()
            counts, times = self._counts, 1000 * np.array(self._times)
            self._counts, self._times = Counter(), []
            yield {
                "km": f"{robot.driven / 1000:.1f}",
                "reachable goals reached": f"{counts['reached']}/{counts['reachable']}",
                "their requests answered": f"{counts['given']}/{counts['due']}",
                "other goals": counts["unreachable"],
                "contacts": robot.contacts - contacts,
                "paths that cross a wall": f"{counts['cross']}/{counts['answered']}",
                "query, ms: median (p99)": "{:.2f} ({:.1f})".format(
                    *np.percentile(times, [50, 99])
                ),
                "control query, ms": f"{1000 * np.median(controls):.2f}",
                "MB: model, process": "{:.2f}, {:.0f}".format(*np.median(sizes, axis=0)),
            }

    def _watch(self, planner: Planner) -> None:
        plan = planner.plan

        def watched(*request: object, **options: object) -> Plan:
            planner.refresh()
            began = time.thread_time()
            try:
                found = plan(*request, **options)
            finally:
                self._times.append(time.thread_time() - began)
            self._counts["answered"] += 1
            if not self._office.bare.free.at(*walk(found.points, 0.02).T).all():
                self._counts["cross"] += 1
                self._keep_evidence(planner, found)
            return found

        planner.plan, self._recorder = watched, Recorder(planner)

    def _keep_evidence(self, planner: Planner, plan: Plan) -> None:
        """It could take an hour to get here again."""
        OUT.mkdir(exist_ok=True)
        stem, robot = OUT / f"crossing-{self._robot.time:.1f}", self._robot
        planner.save(f"{stem}.ricci")
        np.savez(f"{stem}.npz", path=plan.points, true=robot.pose, believed=self._localiser.pose)

    def _time_control(self) -> float:
        began = time.thread_time()
        self._control.plan((2, 2), (10, 6))
        return time.thread_time() - began

    def _lead_round(self) -> Pose:
        """The first day: 300 m by hand, through an empty office."""
        route = Errands(self._office.bare, RADIUS + 0.2, self._rng).drive(300, 0.1)
        guide = Robot(self._office.bare, (*route[0], 0.0))
        localiser = Localiser(guide.pose, ErrorModel(0.1))
        for step, place in enumerate(route):
            guide.pose, guide.time = (*place, 0.0), step / 10
            localiser.follow(guide.pose)
            self._recorder.add_pose(guide.time, *localiser.pose, stddev=localiser.stddev)
            if not step % PACE.steps_per_scan:
                self._recorder.add_scan(replace(guide.scan(), pose=localiser.pose))
        self._recorder.interrupt()
        self._led_for = guide.time + 60
        return guide.pose

    def _errand(self) -> None:
        world, robot = self._office.world, self._robot
        goal = self._rng.choice(world.centres(world.to_wall > 0.5))
        rooms = ndimage.label(world.to_wall >= RADIUS + SPARE)[0]
        row, column = world.cell_of(robot.pose[:2])
        reachable = (
            rooms[world.cell_of(goal)]
            in rooms[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4]
        )
        asked, answered = len(self._times), self._counts["answered"]
        order = *goal, self._rng.uniform(-math.pi, math.pi)
        drive = drive_to_goal(self._recorder, robot, order, localiser=self._localiser, pace=PACE)
        there = drive.state is Outcome.REACHED and math.dist(robot.pose[:2], goal) < 0.7
        self._counts.update(
            reachable=reachable, unreachable=not reachable, reached=reachable and there
        )
        if reachable:  # For any other goal, a refusal is the right answer.
            self._counts["due"] += len(self._times) - asked
            self._counts["given"] += self._counts["answered"] - answered
        else:
            self._change()  # Or a robot that is shut in would stay so.
        for _ in range(5):
            robot.drive(STOP, PACE.step)
            self._localiser.follow(robot.pose)

    def _change(self) -> None:
        self._office.change(np.append(self._robot.people, complex(*self._robot.pose[:2])))
        self._robot.world = self._office.world

    def _slip(self) -> None:
        self._localiser.steps_wrong = WRONG_FOR

    def _restart(self) -> None:
        self._recorder.interrupt()
        self._recorder.planner.save(self._file)
        self._watch(Planner.load(self._file))
        gc.collect()  # The process would have ended, and `_watch` tied the old planner in a cycle.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--km", type=float, default=100.0)
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        table("The soak", Soak(options.seed, Path(folder)).run(options.km, options.rows))


if __name__ == "__main__":
    main()
