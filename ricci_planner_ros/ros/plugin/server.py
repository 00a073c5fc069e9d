"""Take in the plugin's costmap, and answer its requests."""

import time

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion

from ...core import errors
from ...core.shapes import Mask
from ..error_codes import NO_VALID_PATH
from ..messages import Pose2D, read_pose_3d
from ..planner.routes import plan_route, refusal
from ..planner.session import Session
from .link import KNOWN, LETHAL, Frame, Kind, Link

COSTMAP = "the costmap"


class PluginServer:
    """The link's thread calls `take_costmap` and `take_request`, and the worker does the work."""

    def __init__(self, session: Session, link: Link) -> None:
        self._session, self._context, self._link = session, session.context, link
        self._planner = session.context.planner
        self._costmap: Frame | None = None
        self._request: Frame | None = None
        self._driven = np.empty((0, 3))  # the poses that the robot was last given
        self._planner.suspensions[COSTMAP] = "the costmap has not been updated yet"

    def take_costmap(self, frame: Frame) -> None:
        self._costmap = frame
        self._context.post_rule(self._use_costmap, COSTMAP)

    def take_request(self, frame: Frame) -> None:
        self._request = frame
        if len(frame.numbers):
            self._context.worker.post(lambda: self._answer(frame))

    def _use_costmap(self) -> None:
        frame = self._costmap  # The link's thread may replace it at any moment.
        assert frame is not None
        with self._context.suspend_on_failure(COSTMAP, f"{COSTMAP} cannot be obeyed"):
            x, y, resolution, columns, rows = frame.numbers.tolist()
            cells = np.frombuffer(frame.data, np.uint8).reshape(int(rows), int(columns))
            self._planner.set_obstacle(COSTMAP, Mask(cells >= LETHAL, resolution, (x, y)))
            # Lethal cells that were seen stay floor, so that a passer-by changes only obstacles.
            self._planner.borrow_floor(Mask(cells & KNOWN > 0, resolution, (x, y)))
            self._planner.refresh()
            self._context.suspend(COSTMAP, "")

    def _answer(self, request: Frame) -> None:
        began, at_robot = time.monotonic(), bool(request.numbers[0])
        try:
            stops = [_pose_of(*row) for row in request.numbers[1:].reshape(-1, 7).tolist()]
            route = plan_route(
                self._session, stops[0], stops[1:], at_robot, lambda: self._request is not request
            )
        except Exception as error:  # Even a fault must reach the client with a code and a reason.
            code, message = refusal(self._session, error, began)
            if self._may_pass(error, at_robot, complex(*request.numbers[-7:-5])):
                code = NO_VALID_PATH
            if code == NO_VALID_PATH:  # Nav2's recovery clears its own sightings, but not ours.
                self._planner.clear_hits()
            self._link.send(Kind.ANSWER, [code], message.encode(), request.id)
            return
        self._link.send(Kind.ANSWER, np.append(0, route.poses), identity=request.id)
        self._context.note_planning(began)
        self._note_driven(route.poses, at_robot)
        self._session.visualization.show_unproven(route.legs)

    def _may_pass(self, error: Exception, at_robot: bool, goal: complex) -> bool:
        """Whether clearing the costmap or backing up could free an end that is blocked."""
        if not isinstance(error, errors.GoalBlocked):
            return at_robot and isinstance(error, errors.StartBlocked)
        model, place = self._planner.model, np.array([goal])
        placed = (shape for name, shape in model.obstacles.shapes.items() if name != COSTMAP)
        return not (model.store.map.occupied(place) or any(s.contains(place) for s in placed))

    def _note_driven(self, poses: np.ndarray, at_robot: bool) -> None:
        """Nav2 asks for a route through several poses leg by leg."""
        continues = len(self._driven) and np.allclose(poses[0, :2], self._driven[-1, :2], 0, 0.01)
        if at_robot or continues:
            self._driven = poses if at_robot else np.vstack([self._driven, poses])
            self._context.follow(self._driven)


def _pose_of(x: float, y: float, z: float, *turn: float) -> Pose2D:
    orientation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
    pose = Pose(position=Point(x=x, y=y, z=z), orientation=orientation)
    return read_pose_3d(pose).planar("the pose")
