"""The plugin's real PlannerProcess, in a small program, with the real node as its child."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message

from ricci_planner_ros.ros.plugin.link import KNOWN, Kind

PLUGIN = Path(__file__).parents[2] / "plugin"
NODE = "import sys; from ricci_planner_ros.ros.plugin_node import main; sys.exit(main())"
CELL = 0.05


def compile_driver(folder):
    source = Path(__file__).with_name("plugin_driver.cpp")
    flags = ["-std=c++17", "-pthread", "-Wall", "-Wextra", "-Werror", f"-I{PLUGIN}"]
    subprocess.run(["c++", *flags, source, "-o", folder / "driver"], check=True)
    return folder / "driver"


def circle(radius):
    return (radius * np.exp(2j * np.pi * np.arange(16) / 16)).view(float)


def open_floor(width=8, height=4):
    return np.full((round(height / CELL), round(width / CELL)), KNOWN, np.uint8)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Host:
    def __init__(self, driver, folder, footprint=None, command=None, **parameters):
        self._file, self._log = folder / "frame", folder / "log"
        user = {"plugin": "ricci", "pose_source": "pose", "pose_timeout": 3600.0} | parameters
        fixed = {"use_sim_time": False, "global_frame": "map", "robot_base_frame": "base_link"}
        new, changed = (
            [Parameter(prefix + name, value=v).to_parameter_msg() for name, v in values.items()]
            for prefix, values in (("GridBased.", user), ("", fixed))
        )
        event = ParameterEvent(node="GridBased", new_parameters=new, changed_parameters=changed)
        self._settings = serialize_message(event)
        self._write(
            Kind.SETUP, [0, *(circle(0.2) if footprint is None else footprint)], self._settings
        )
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [driver, self._file, *(command or [sys.executable, "-c", NODE])],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True,
            )  # fmt: skip
        self.greeting = self.process.stdout.readline().strip()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def child(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return next((int(pid) for file in threads for pid in file.read_text().split()), None)

    def close(self):
        self.process.communicate(timeout=60)

    def tell(self, kind, numbers, data=b"", cancel_after=600):
        self._write(kind, numbers, data)
        print(cancel_after, self._file, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def set_footprint(self, footprint):
        self.tell(Kind.SETUP, [0, *footprint], self._settings)

    def costmap(self, cells, origin=(0, 0)):
        self.tell(Kind.COSTMAP, [*origin, CELL, *cells.shape[::-1]], cells.tobytes())

    def ask(self, *stops, at_robot=False, **how):
        """Nav2's code, the (n, 3) poses and the reason; or None if there was no answer."""
        rows = [(*stop, 0)[:3] for stop in stops]
        numbers = [(x, y, 0, 0, 0, np.sin(yaw / 2), np.cos(yaw / 2)) for x, y, yaw in rows]
        if line := self.tell(Kind.REQUEST, np.append(at_robot, numbers), **how):
            numbers, _, reason = line.partition("|")
            code, *poses = map(float, numbers.split())
            return code, np.reshape(poses, (-1, 3)), reason
        return None

    def _write(self, kind, numbers, data):
        words = [int(kind), len(numbers), *map(float, numbers), ""]
        self._file.write_bytes(" ".join(map(str, words)).encode() + data)
