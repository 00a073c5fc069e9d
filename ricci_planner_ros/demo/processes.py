"""Start programs where they can reach no real robot, and always end them."""

import fcntl
import functools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from ..core.errors import RicciError

DOMAINS = range(40, 100)  # Their ports lie below Linux's ephemeral range.
PROFILES = str(Path(__file__).with_name("fast_dds.xml"))


@functools.cache
def isolate() -> IO[str]:
    """Confine this process and its children to loopback and a ROS domain of their own.

    Call it before `rclpy.init`. The cache keeps the returned lock, and so the domain, for life.
    """
    for domain in random.sample(DOMAINS, len(DOMAINS)):
        lock = Path(tempfile.gettempdir(), f"ricci-{os.getuid()}-domain-{domain}").open("a")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            lock.close()
    else:
        raise RicciError(f"all ROS domains from {DOMAINS[0]} to {DOMAINS[-1]} are in use")
    for way_out in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "GZ_RELAY"):
        os.environ.pop(way_out, None)
    os.environ.update(
        ROS_DOMAIN_ID=str(domain),
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        FASTRTPS_DEFAULT_PROFILES_FILE=PROFILES,
        FASTDDS_DEFAULT_PROFILES_FILE=PROFILES,  # its name from Kilted on
        GZ_IP="127.0.0.1",
        GZ_PARTITION=f"ricci-{domain}-{os.getpid()}",
    )
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    return lock


class Process:
    """A child whose output goes to a file. It dies with this process, even if that is killed."""

    def __init__(
        self, command: Sequence[object], log: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        self.stopped = False
        with log.open("w") as output:
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=environment,
                start_new_session=True,
            )
        self.pid = self._child.pid

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def poll(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._child.poll()

    def wait(self, timeout: float = 60.0) -> int:
        """Wait for an exit that is expected, and return its status."""
        status = self._child.wait(timeout)
        self.stopped = True
        return status

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """Signal it, kill it if that is not enough, and return its exit status."""
        if self.poll() is None:
            os.killpg(self.pid, how)
        try:
            return self.wait(15.0)
        except subprocess.TimeoutExpired:
            os.killpg(self.pid, signal.SIGKILL)
            return self.wait()


def node_command(module: str, parameters: Mapping[str, Any], file: Path) -> list[object]:
    """The command that runs `ricci_planner_ros.ros.<module>`. Parameters are written to `file`."""
    lines = [f"    {name}: {_yaml(value)}" for name, value in parameters.items()]
    file.write_text("\n".join(["/**:", "  ros__parameters:", *lines, ""]), encoding="utf-8")
    main = f"import sys; from ricci_planner_ros.ros.{module} import main; sys.exit(main())"
    return [sys.executable, "-c", main, "--ros-args", *(["--params-file", file] if lines else [])]


def _yaml(value: Any) -> str:
    return json.dumps(str(value) if isinstance(value, Path) else value, ensure_ascii=False)
