"""The state of one life: the planner under test, and the truth that it is judged by."""

import math
from dataclasses import dataclass, field

import numpy as np

from ricci_planner_ros import Planner

from .driver import YAW_ERROR, Driver
from .geometry import NO_POINTS, gaps_to_polygon, pick
from .robot import FLOOR_MAP, draw_robot, draw_settings
from .things import Sighting
from .world import draw_world

PASSING_GAP = 0.12  # m that a driver keeps from a thing
SCAN_RANGE = 20  # robot radii within which a scan counts, by default
SCANS_FOR_WALLS = 20
RANGE_DOUBT = 0.1  # m short of that range, beyond which noise may put a strike out of it


@dataclass
class Way:
    """The last stretch that was driven."""

    true: np.ndarray  # (n, 3)
    reported: np.ndarray  # (n, 3)
    driver: Driver
    was_shut: bool = False  # whether a thing has stood on it since
    was_corrected: bool = False  # whether `reported` came from a corrected trajectory


@dataclass
class History:
    """Facts that tell one cause of a failure from another."""

    errors: list = field(default_factory=list)  # true x and y, and m of pose error, drift aside
    tracks: list = field(default_factory=list)  # true poses
    strikes: list = field(default_factory=list)  # true places that any beam struck
    misplaced: list = field(default_factory=list)  # where a drifting localiser put strikes
    forgotten_strikes: int = 0  # how many of `strikes` came before everything was forgotten
    origin_moved: bool = False
    gone: list = field(default_factory=list)  # things
    hits_dropped_at: float = -math.inf  # s, by a restart or a correction
    clock_steps: list = field(default_factory=list)  # when, and by how many seconds


class Life:
    def __init__(self, seed, planner_class=Planner):
        rng = np.random.default_rng([seed, 0])
        self.seed, self.planner_class = seed, planner_class
        self.robot = draw_robot(rng)
        self.body = self.robot.body
        self.world = draw_world(rng, self.body)
        self.settings = draw_settings(rng, self.body)
        self.time = 0.0  # s, on the true clock
        self.clock_offset = pick(rng, [0.0, 1.7e9])  # s that the robot's clock is ahead
        self.things, self.keep_outs = [], {}
        self.cost_layers, self.has_faulty_layer = {}, False
        self.true_map = self.world.walls
        self.way = None
        self.history = History()
        self.driver = Driver(self, self.new_planner(), pick(rng, self.world.stations), rng)

    @property
    def planner(self):
        return self.driver.planner

    @property
    def keywords(self):
        return self.body.keywords | self.settings

    @property
    def min_clearance(self):
        return self.settings["min_clearance"] or 0.95 * self.body.radius

    @property
    def closed_areas(self):
        """The corners of each that a cost layer closes, by its name."""
        layers = self.cost_layers.items()
        return {name: priced.corners for name, priced in layers if priced.factor == math.inf}

    @property
    def strikes(self):
        return np.vstack([NO_POINTS, *self.history.strikes])

    @property
    def remembers_walls(self):
        scans = self.history.strikes[self.history.forgotten_strikes :]
        return sum(len(points) > 0 for points in scans) >= SCANS_FOR_WALLS

    @property
    def misplaced_strikes(self):
        return np.vstack([NO_POINTS, *self.history.misplaced])

    @property
    def may_be_forbidden(self):
        """Whether a setting can rule out a route. A body may have no space to turn back in."""
        must_turn_back = self.settings["require_return"] and self.body.corners is not None
        return self.settings["one_way"] or must_turn_back

    def misplacement(self, place):
        """The most that pose error has moved the body, or a strike, near a place. In metres."""
        x, y, errors = np.vstack(self.history.errors).T
        lever = SCAN_RANGE * self.body.radius if self.robot.sensors else self.body.reach
        near = np.hypot(x - place[0], y - place[1]) <= lever + self.body.reach + errors
        swing = math.sqrt(2) * YAW_ERROR * self.robot.pose_error * lever
        return float((errors[near] + swing).max(initial=0.0))

    def new_planner(self):
        return self.planner_class(**self.keywords)

    def give_map(self):
        if self.robot.map:
            world = self.world
            self.planner.add_map(world.walls.free, world.occupied, self.robot.map == FLOOR_MAP)

    def is_in_the_way(self, corners, poses):
        return gaps_to_polygon(self.body, corners, np.atleast_2d(poses)).min() < PASSING_GAP

    def is_clear(self, poses):
        return not any(self.is_in_the_way(thing.corners, poses) for thing in self.things)

    def add_thing(self, thing):
        """False if the robot stands there."""
        if self.is_in_the_way(thing.corners, self.driver.pose):
            return False
        self.things.append(thing)
        self.true_map = self.world.with_things([thing.corners for thing in self.things])
        if self.way and self.is_in_the_way(thing.corners, self.way.true):
            self.way.was_shut = True
        return True

    def remove_thing(self, thing):
        self.things.remove(thing)
        self.history.gone.append(thing)
        self.true_map = self.world.with_things([thing.corners for thing in self.things])

    def note_strikes(self, driver, points):
        """Only what this planner's own robot strikes, within its range, binds the planner."""
        self.history.strikes.append(points)
        if driver is self.driver and self.way and self.way.driver is not driver:
            self.way = None  # A new run's senses may not yet have confirmed the saved memory.
        if driver.drift.any():
            self.history.misplaced.append(points + driver.drift)
        reach = SCAN_RANGE * self.body.radius - RANGE_DOUBT
        counts = np.hypot(*(points - driver.pose[:2]).T) < reach
        for thing in self.things:
            struck = thing.covers(points)
            thing.was_struck |= bool(struck.any())
            if driver is self.driver and (struck & counts).any():
                thing.sightings.append(Sighting(self.time, points[struck & counts]))
