"""Drives a path of points, for a round robot that turns on the spot."""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from . import pure_pursuit
from .driver import PLANNING_DELAY, Driver, State
from .kinematics import STOP, Command, Pose, ramp, wrap
from .reference_path import STEP, ReferencePath
from .settings import ControlSettings
from .tracker import Tracker


def driver_for(settings: ControlSettings) -> Driver:
    """Either takes (n, 3) poses."""
    return Tracker(settings) if settings.heading_matters else Follower(settings)


class Follower(Driver):
    def follow(self, path: ArrayLike, goal_yaw: float | None, pose: Pose, time: float) -> bool:
        """Take (n, 2) points in place of the present path, or reject them and stop."""
        position, limit = complex(*pose[:2]), self.settings.path_error_limit
        try:
            self._route = route = ReferencePath(path)
        except InputError as error:
            self.stop(State.REJECTED, str(error))
            return False
        self._station: int = 0
        self._aim = 0
        if self.active:
            self._catch_up(position, self.settings.max_speed * PLANNING_DELAY)
        if abs(route.points[self._station] - position) > limit:
            away = abs(route.points[0] - position)
            self.stop(State.REJECTED, f"the path starts {away:.2f} m away, over {limit:.2f} m")
            return False
        self._goal_yaw = goal_yaw
        self._at_goal = bool(
            np.abs(route.points - position).max() <= self.settings.xy_goal_tolerance
        )
        self._catch_up(position, 0.0)
        self._begin(time, self._remaining(position))
        return True

    def step(self, pose: Pose, time: float) -> Command:
        if not self.active:
            return STOP
        settings, position = self.settings, complex(*pose[:2])
        elapsed = self._elapsed(time)
        self._catch_up(position, 2 * pure_pursuit.lookahead(settings))
        error = abs(self._route.points[self._station] - position)
        if error > settings.path_error_limit + STEP:
            return self.stop(State.FAILED, f"the robot is {error:.2f} m off the path")
        self._note_progress(self._remaining(position), time)

        to_aim = self._route.points[self._aim] - position
        distance, bearing = abs(to_aim), wrap(cmath.phase(to_aim) - pose[2])
        if self._aim == self._route.last and distance <= settings.xy_goal_tolerance:
            # Latched, so that drift in the final turn does not start the approach again.
            self._at_goal |= distance <= STEP or abs(bearing) > pure_pursuit.WIDEST_BEARING
        if self._at_goal:
            left = 0.0 if self._goal_yaw is None else wrap(self._goal_yaw - pose[2])
            done = abs(left) <= settings.yaw_goal_tolerance
            wanted, free_distance = (
                STOP if done else Command(0.0, pure_pursuit.turn_rate(left, settings)),
                math.inf,
            )
        else:
            outlook = self._outlook(position)
            free_distance = self._trusted_distance(outlook.free_distance, time)
            outlook = outlook._replace(free_distance=free_distance)
            wanted, done = pure_pursuit.pursue(distance, bearing, outlook, settings), False
        self.command = ramp(
            self.command,
            wanted,
            settings.max_acceleration * elapsed,
            settings.max_turn_acceleration * elapsed,
        )
        if done and self.command == STOP:
            away = abs(self._route.points[-1] - position)
            return self.stop(State.ARRIVED, f"arrived within {away:.2f} m")
        self._report(free_distance, time)
        return self.command

    def _catch_up(self, position: complex, distance: float) -> None:
        """Move the station on, from aim to aim, so that a path crossing itself is kept in order."""
        route, reach = self._route, pure_pursuit.lookahead(self.settings)
        end = route.along[self._station] + distance
        while True:
            self._aim = route.aim(self._station, reach, self.settings.corner_cut)
            nearest = route.nearest(position, self._station, self._aim)
            if nearest == self._station or route.along[self._station] >= end:
                return
            self._station = nearest

    def _remaining(self, position: complex) -> float:
        route = self._route
        return (
            route.length - route.along[self._station] + abs(route.points[self._station] - position)
        )

    def _outlook(self, position: complex) -> pure_pursuit.Outlook:
        settings, aim = self.settings, self._route.points[self._aim]
        to_aim = np.linspace(position, aim, int(abs(aim - position) / STEP) + 2)
        beyond = self._route.ahead(self._aim, settings.stop_distance)
        return pure_pursuit.look_along(np.r_[to_aim, beyond], self.hits, settings)
