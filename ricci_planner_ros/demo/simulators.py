"""Start a simulator. Both give the topics of `sim_node`."""

import os
from pathlib import Path

from ..control.kinematics import Pose
from ..core.errors import InputError
from ..sim.bodies import ROBOTS
from ..sim.scenes import load_scene
from ..sim.sdf import world_sdf
from .graph import Graph
from .processes import node_command

# Gazebo's packages say where their plugins and shaders are in conda's activation scripts.
ACTIVATED = (
    'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done; exec "$@"'
)
INHERITED = ("HOME", "GZ_IP", "GZ_PARTITION", "ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE")


def start_kinematic(
    graph: Graph,
    scene: str,
    start: Pose,
    speed: float,
    frame: str,
    robot: str,
    faults: dict[str, float],
) -> None:
    x, y, yaw = map(float, start)
    graph.start(
        "sim_node",
        world=scene,
        start_x=x,
        start_y=y,
        start_yaw=yaw,
        global_frame=frame,
        scan_rate=5.0,
        speed=speed,
        lockstep=True,
        **ROBOTS[robot],
        **faults,
    )


def start_gazebo(
    graph: Graph, scene: str, start: Pose, speed: float, robot: str, faults: dict[str, float]
) -> None:
    if "RICCI_GAZEBO" not in os.environ:
        raise InputError("Gazebo is not set up; run this under `tools/ros-env --gazebo`")
    prefix = Path(os.environ["RICCI_GAZEBO"])
    # That environment has its own Python and ROS libraries, which must not meet ours.
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment.update(
        CONDA_PREFIX=str(prefix),
        AMENT_PREFIX_PATH=str(prefix),
        PATH=f"{prefix / 'bin'}{os.pathsep}{os.defpath}",
        PYTHONPATH=str(Path(__file__).parents[2]),
    )
    world = graph.folder / "world.sdf"
    world.write_text(world_sdf(load_scene(scene), start, speed, robot))
    activated = ["bash", "-c", ACTIVATED, "bash"]
    server = ["gz", "sim", "-s", "-r", "--headless-rendering", world]
    # The server embeds Python, which the ROS wheels would try to start afresh.
    embedded = {**environment, "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
    graph.launch("gazebo", [*activated, *server], embedded)
    _, *relay = node_command("gazebo_relay", faults, graph.folder / "relay.yaml")
    graph.launch("relay", [*activated, "python", *relay], environment)
