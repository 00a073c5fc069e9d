"""Drive a robot along true poses, and give its Recorder what its localiser and sensors say."""

import math

import numpy as np

from ricci_planner_ros import Recorder
from ricci_planner_ros.sim.localisation import ErrorModel, Localiser

TICK = 0.1  # s between poses, which are 5 cm or 0.05 rad apart
TICKS_A_SCAN = 16  # while driving; scans are most of the cost, but 2 s of silence means no laser
TICKS_A_PARKED_SCAN = 5
YAW_ERROR = 0.35  # rad for each metre of pose error: 1° for 5 cm
YAW_WAVELENGTH = 11.0  # m of driving over which the error in heading repeats
ODDS = {"ring": 1.0, "door": 2.0, "spin": 0.15, "reverse": 0.15}  # of each kind of move


class Driver:
    """One robot, from being switched on at a station until it is switched off."""

    def __init__(self, life, planner, station, rng):
        self.planner, self.recorder = planner, Recorder(planner)
        self.station, self.pose = station, life.world.pose_of(station)
        self.drift = np.zeros(2)  # m that the localiser is off, besides its noise
        self._life, self._rng = life, np.random.default_rng(rng.integers(2**32))
        model = ErrorModel(pose_error=life.robot.pose_error)
        self._localiser = Localiser(tuple(self.pose), model, int(rng.integers(2**32)))
        self._driven = 0.0  # m
        life.history.errors.append((*self.pose[:2], 0.0))

    def choose_route(self, rng, moves):
        """True poses for up to so many moves that nothing stands in, and the station they reach."""
        station, poses = self.station, [self.pose[None]]
        for _ in range(moves):
            options = self._life.world.moves_from(station)
            options = [move for move in options if self._life.is_clear(move.poses)]
            if not options:
                break
            odds = np.array([ODDS[move.kind] for move in options])
            move = options[rng.choice(len(options), p=odds / odds.sum())]
            station = move.end
            poses.append(move.poses[1:])
        return np.vstack(poses), station

    def drive(self, poses, station, drift=(0.0, 0.0)):
        """Returns the reported poses. The localiser drifts evenly, by `drift` metres in all."""
        reported = []
        for tick, pose in enumerate(poses):
            self.drift = self.drift + np.divide(drift, len(poses))
            # The last pose has a scan too, since a Recorder waits for one before it learns.
            scans = tick % TICKS_A_SCAN == 0 or tick == len(poses) - 1
            reported.append(self._tick(pose, scans))
        self.station = station
        self._life.history.tracks.append(poses)
        self.recorder.flush()
        return np.array(reported)

    def wait(self, seconds):
        for tick in range(round(seconds / TICK) + 1):
            self._tick(self.pose, tick % TICKS_A_PARKED_SCAN == 0)
        self.recorder.flush()

    def _tick(self, pose, scans):
        life = self._life
        life.time += TICK
        self._driven += math.dist(pose[:2], self.pose[:2])
        self.pose, stamp = pose, life.time + life.clock_offset
        reported = self._localise()
        self.recorder.add_pose(stamp, *reported)
        for sensor in life.robot.sensors if scans else ():
            scan, struck = sensor.read(life.true_map, pose, reported, stamp, self._rng)
            life.note_strikes(self, struck)
            self.recorder.add_scan(scan)
        return reported

    def _localise(self):
        self._localiser.follow(tuple(self.pose))
        x, y, yaw = self._localiser.pose
        error = math.dist((x, y), self.pose[:2]) if self._life.robot.pose_error else 0.0
        self._life.history.errors.append((*self.pose[:2], error))
        wave = math.sqrt(2) * math.sin(math.tau * self._driven / YAW_WAVELENGTH)
        yaw += YAW_ERROR * self._life.robot.pose_error * wave
        return x + self.drift[0], y + self.drift[1], yaw
