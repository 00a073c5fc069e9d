"""All the poses of one frame in a bag: from a topic, or from tf."""

import numpy as np

from ...core.errors import InputError
from ..options import ReadOptions
from .reader import POSE_TYPES, Bag, edge_of, frame_of, pose_of, stamp_of, transform_of
from .source import only_topic, read_tree
from .tf_buffer import Transforms, ancestors, find_chain


def read_poses(bag: Bag, topic: str, frame: str, tool: str) -> tuple[np.ndarray, np.ndarray, str]:
    """Times of recording, (n, 7) poses, and their frame. With a `tool`, they come from tf."""
    if tool:
        return _from_tf(bag, topic or "/tf", frame, tool)
    topic = only_topic(bag, POSE_TYPES, topic, "the poses with --topic")
    times, poses, frames = [], [], set()
    for _, received, message in bag.messages([topic]):
        times.append(received)
        poses.append(pose_of(message))
        frames.add(frame_of(message))
    if len(frames) > 1:
        raise InputError(f"{topic} changes frame, between {' and '.join(sorted(frames))}")
    return np.array(times), np.array(poses), frames.pop()


def _from_tf(bag: Bag, topic: str, frame: str, tool: str) -> tuple[np.ndarray, np.ndarray, str]:
    tree = read_tree(bag, topic, ReadOptions(robot_base_frame=tool), frame)
    frame = frame or ancestors(tree.parents, tool)[-1]
    chain = find_chain(tree.parents, frame, tool) or []
    if not (moving := [edge for edge in chain if edge not in tree.static]):
        raise InputError(
            f"{topic} does not move {tool!r} in {frame!r}; its frames are "
            f"{', '.join(sorted({*tree.parents, *tree.parents.values()})) or 'none'}"
        )
    transforms, times = Transforms(tree.static, moving[-1]), []
    for _, received, message in bag.messages([topic]):
        for stamped in message.transforms:
            if (edge := edge_of(stamped)) in moving:
                transforms.add(edge, received, stamp_of(stamped) or received, transform_of(stamped))
                if edge == moving[-1]:
                    times.append((stamp_of(stamped) or received, received))
    stamps, recorded = np.array(times)[np.unique([t[0] for t in times], return_index=True)[1]].T
    poses = transforms.along(chain, stamps)
    if not poses.valid.any():
        raise InputError(f"the transforms from {frame!r} to {tool!r} are never all there at once")
    rows = np.column_stack([poses.position, poses.rotation.as_quat()])
    return recorded[poses.valid], rows[poses.valid], frame
