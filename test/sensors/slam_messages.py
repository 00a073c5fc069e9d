"""The fields of the graphs that SLAM systems publish, laid out as their sources lay them out."""

from types import SimpleNamespace as Fields

import numpy as np


def header(time, frame="map"):
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Fields(frame_id=frame, stamp=Fields(sec=sec, nanosec=nanosec))


def pose(x, y, yaw=0.0):
    turn = Fields(x=0.0, y=0.0, z=np.sin(yaw / 2), w=np.cos(yaw / 2))
    return Fields(position=Fields(x=x, y=y), orientation=turn)


def spheres(rows, ids=None, frame="map"):
    clear = Fields(action=3, ns="", header=header(0, ""))
    edges = Fields(action=0, ns="slam_toolbox_edges", id=0, header=header(0))
    nodes = [
        Fields(action=0, ns="slam_toolbox", id=id_, pose=pose(x, y), header=header(0, frame))
        for id_, (x, y, _) in zip(ids or range(len(rows)), rows, strict=True)
    ]
    return Fields(markers=[clear, *nodes, edges])


def lines(time, *trajectories):
    markers = []
    for number, rows in enumerate(trajectories):
        points, cut = [Fields(x=x, y=y) for x, y, _ in rows], len(rows) // 2
        markers += [
            Fields(action=action, ns=f"Trajectory {number}", points=part, header=header(time))
            for action, part in ((0, points[: cut + 1]), (0, points[cut:]), (2, []))
        ]
    return Fields(markers=markers)


def path(time, rows, stamps=None):
    stamps = [time] * len(rows) if stamps is None else stamps
    poses = [Fields(header=header(t), pose=pose(*row)) for t, row in zip(stamps, rows, strict=True)]
    return Fields(header=header(time), poses=poses)
