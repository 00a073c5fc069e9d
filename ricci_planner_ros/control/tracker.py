"""Drives a path of poses, for a robot with a footprint or a turning radius."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import InputError
from ..core.poses import Poses
from . import pure_pursuit
from .driver import PLANNING_DELAY, Driver, State
from .kinematics import STOP, Command, Pose, clamp, ramp, wrap
from .pose_route import SPIN, PoseRoute
from .reference_path import STEP

SETTLING = 1.25  # robot radii of driving, over which an error dies away
WIDEST_APPROACH = 0.5  # rad at which the robot heads back to the path
ANTICIPATION = 0.1  # s by which steering leads, for the base's lag
MOST_SLIP = 0.3  # of a step, sideways
AT_STOP = 0.005  # m


class Tracker(Driver):
    """It steers as the path does, and corrects the error. It stops wherever the gear changes."""

    def follow(self, path: ArrayLike, goal_yaw: float | None, pose: Pose, time: float) -> bool:
        """Take (n, 3) poses in place of the present path, or reject them and stop."""
        settings, place = self.settings, complex(*pose[:2])
        try:
            self._route = route = PoseRoute(path, self._lever)
            self._check_drivable(route)
            driven = settings.max_speed * PLANNING_DELAY * self.active
            self._station = route.nearest(place, pose[2], 0, route.within(0, driven))
            self._check_near(pose)
        except InputError as error:
            self.stop(State.REJECTED, str(error))
            return False
        self._stop = route.stop_after(self._station)
        self._begin(time, route.along[-1] - route.along[self._station])
        return True

    def step(self, pose: Pose, time: float) -> Command:
        if not self.active:
            return STOP
        settings, route, elapsed = self.settings, self._route, self._elapsed(time)
        reach = min(route.within(self._station, pure_pursuit.lookahead(settings)), self._stop)
        self._station = route.nearest(complex(*pose[:2]), pose[2], self._station, reach)
        try:
            self._check_near(pose)
        except InputError as error:
            return self.stop(State.FAILED, str(error))
        step = max(min(self._station, self._stop - 1), 0)
        offset, turned = self._error(pose, step)
        gone = offset.real * route.speeds[step] + self._lever**2 * turned * route.turn_rates[step]
        left = route.along[self._stop] - route.along[step] - gone
        self._note_progress(route.along[-1] - route.along[self._station], time)
        free_distance, wanted = math.inf, STOP
        if left > AT_STOP:
            free_distance = self._trusted_distance(self._free_distance(pose), time)
            wanted = self._command(step, offset, turned, min(left, free_distance))
        self.command = self._limited(wanted, elapsed)
        if left <= AT_STOP and self.command == STOP:
            if self._stop == route.last:
                away = abs(route.poses.places[-1] - complex(*pose[:2]))
                return self.stop(State.ARRIVED, f"arrived within {away:.2f} m")
            self._station, self._stop = self._stop, route.stop_after(self._stop)
        self._report(free_distance, time)
        return self.command

    @property
    def _lever(self) -> float:
        return self.settings.shape.circumscribed / 2

    def _check_drivable(self, route: PoseRoute) -> None:
        """A path that was planned for a disc, or for a nimbler robot, is neither."""
        sizes, radius = np.diff(route.along), self.settings.minimum_turning_radius
        crabs = np.abs(route.slips) > MOST_SLIP * np.maximum(sizes, STEP / 10)
        tight = 0.95 * radius * np.abs(route.turn_rates[:-1]) > np.abs(route.speeds[:-1])
        for faults, what in (
            (crabs, "goes sideways"),
            (tight, "bends inside minimum_turning_radius"),
        ):
            if faults.any():
                place = route.poses.places[faults.argmax()]
                raise InputError(f"the path {what} at ({place.real:.2f}, {place.imag:.2f})")

    def _check_near(self, pose: Pose) -> None:
        offset, turned = self._error(pose, self._station)
        limit = self.settings.path_error_limit
        if abs(offset) > limit + STEP or abs(turned) > 2 * WIDEST_APPROACH:
            raise InputError(
                f"the robot is {abs(offset):.2f} m and {abs(turned):.2f} rad off the path"
            )

    def _error(self, pose: Pose, station: int) -> tuple[complex, float]:
        """Where the robot is in a station's frame, and how far it is turned from it."""
        there = self._route.poses[station]
        return complex(there.local(complex(*pose[:2]))), wrap(pose[2] - there.yaws)

    def _command(self, step: int, offset: complex, turned: float, distance: float) -> Command:
        settings, route = self.settings, self._route
        speed = route.speeds[step]
        soon = slice(
            step, min(route.within(step, pure_pursuit.lookahead(settings)) + 1, self._stop)
        )
        sharpest = max(np.abs(route.turn_rates[soon]).max(), 1e-9)
        pace = min(
            pure_pursuit.approach_speed(distance, settings), settings.max_turn_rate / 2 / sharpest
        )
        if abs(speed) <= SPIN:
            return Command(pace * speed, pace * route.turn_rates[step])
        led = min(route.within(step, pace * ANTICIPATION), self._stop - 1)
        settling = SETTLING * settings.robot_radius
        approach = -clamp(offset.imag / settling / 2, WIDEST_APPROACH) * speed
        # A correction takes time from the drive, so that a robot far off turns before it goes.
        pace /= 1 + (turned - approach) ** 2 / WIDEST_APPROACH**2 * 10
        steering = route.turn_rates[led] + 2 * (approach - turned) / settling
        return Command(pace * speed, clamp(pace * steering, settings.max_turn_rate))

    def _limited(self, wanted: Command, elapsed: float) -> Command:
        """Within the accelerations, and on the wanted arc while the speed is still changing."""
        settings, now = self.settings, self.command
        steps = settings.max_acceleration * elapsed, settings.max_turn_acceleration * elapsed
        speed, arc = ramp(now, wanted, *steps).speed, now if wanted == STOP else wanted
        if abs(arc.speed) > SPIN * self._lever * abs(arc.turn_rate):
            wanted = Command(
                speed, clamp(arc.turn_rate * speed / arc.speed, settings.max_turn_rate)
            )
        turn_rate, radius = ramp(now, wanted, *steps).turn_rate, settings.minimum_turning_radius
        return Command(speed, clamp(turn_rate, abs(speed) / radius) if radius else turn_rate)

    def _free_distance(self, pose: Pose) -> float:
        """How far the robot may go on this run before it must stand, for what the laser sees."""
        settings, route, shape = self.settings, self._route, self.settings.shape
        reach = pure_pursuit.lookahead(settings) + settings.stop_distance
        last = min(route.within(self._station, reach), self._stop)
        place, way = complex(*pose[:2]), route.poses[self._station : last + 1]
        hits = self.hits[
            np.abs(self.hits - place) < reach + shape.circumscribed + settings.obstacle_margin
        ]
        if not len(hits):
            return math.inf
        # The robot's present error fades along the way.
        along = route.along[self._station : last + 1] - route.along[self._station]
        share = np.exp(-along / (2 * SETTLING * settings.robot_radius))
        way = Poses(
            way.places + share * (place - way.places[0]),
            way.yaws + share * wrap(pose[2] - way.yaws[0]),
        )
        touching = pure_pursuit.touching(shape.gap(way[:, None].local(hits)), settings)
        return (
            float(along[touching.argmax()]) - settings.stop_distance if touching.any() else math.inf
        )
