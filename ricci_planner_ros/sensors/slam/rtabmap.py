"""RTAB-Map lists its nodes' poses with no numbers, and gives them all the newest one's time."""

from ...core.geometry import Rigid, pair
from .matching import match_nodes
from .nodes import NEW, Nodes
from .track import ReportedTrack

SAME_PLACE = 0.1  # m between a node and the robot's reported position at the node's time


class RtabmapGraph:
    """While it maps, the last node is the robot at the message's stamp. While it only localises,
    the last node is an old one, so the reported track must confirm each."""

    def __init__(self) -> None:
        self.nodes = Nodes()

    def update(self, stamp: float, current: Nodes, track: ReportedTrack) -> None:
        previous, self.nodes = self.nodes, current
        before = match_nodes(previous, current)
        turns = current.inherit(previous, before)
        reported = track.pose_at(stamp)
        if not (reported and len(previous) and before[-1] == NEW):
            return
        motions = [Rigid()]
        if len(current) > 1 and current.is_timed[-2]:
            # If this node closed a loop, it left the reported track along with the one before it.
            old, new = pair(previous.places[before[-2]]), pair(current.places[-2])
            motions.insert(0, Rigid.between((*old, 0.0), (*new, turns[-2])))
        for motion in motions:
            pose = motion.of_pose(reported)
            if abs(complex(*pose[:2]) - current.places[-1]) <= SAME_PLACE:
                current.attach(-1, (stamp, *pose))
                return
