"""Cartographer draws its nodes as a line, with no numbers, times or headings."""

import math

import numpy as np

from .matching import match_nodes
from .nodes import NEW, Nodes
from .track import ReportedTrack

REACH = 1.0  # m from the robot's centre to the newest node, which is at the tracking frame and lags
STEADY_SHIFT = 0.02  # m; a node that moved less shows that the robot's pose has not jumped
STEADY_TURN = 0.01  # rad, likewise


class CartographerGraph:
    """No node's own time can be told. But Cartographer moves the robot with the newest node, so
    whenever there is a new one, the robot's pose of that moment is attached to it."""

    def __init__(self) -> None:
        self.nodes, self._stamp = Nodes(), math.inf

    def update(self, stamp: float, current: Nodes, track: ReportedTrack) -> None:
        previous, since = self.nodes, self._stamp
        before = match_nodes(previous, current)
        turns = current.inherit(previous, before)
        self.nodes, self._stamp = current, stamp
        was_newest = np.flatnonzero(before == len(previous) - 1)
        if not (len(previous) and len(was_newest) and before[-1] == NEW):
            return
        # If the graph has just been optimised, the pose may be from before that or from after.
        shift = abs(current.places[was_newest[0]] - previous.places[-1])
        is_steady = shift <= STEADY_SHIFT and abs(turns[was_newest[0]]) <= STEADY_TURN
        pose = track.last_before(stamp)
        if not (is_steady and pose and pose[0] > since):
            return
        if abs(complex(*pose[1:3]) - current.places[-1]) <= REACH:
            current.attach(-1, pose)
