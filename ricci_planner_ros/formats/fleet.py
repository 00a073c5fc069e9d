"""Share recordings through a folder. Each robot writes its own there, one to a file."""

import hashlib
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.geometry import Rigid
from ..core.memory import file as memory_file
from ..core.memory.memory import Memory
from ..core.memory.snapshot import Snapshot
from ..core.planner import Planner

SUFFIX = ".ricci"
DUTY = 0.1  # of the time that one file, which keeps changing, may take up
RETRY = 5.0  # s after which a recording that was held back is tried again


@dataclass
class _File:
    stamp: tuple[int, int, int] | None = None  # as last read or written
    due: float = 0.0  # s, monotonic; it is not read before
    robots: set[str] = field(default_factory=set)
    holds: object = None
    is_namesakes: bool = False  # whether another robot of our name writes it


class Fleet:
    """`exchange` alone touches the folder, and may run on another thread between calls."""

    def __init__(self, planner: Planner, folder: str | Path) -> None:
        self._planner, self.folder = planner, Path(folder)
        self.problems: dict[str, str] = {}  # why each file is skipped, by its name
        self._files: dict[str, _File] = {}
        self._frames: dict[str, Rigid] = {}  # from each robot's memory into ours
        self._has_begun = False

    def sync(self) -> None:
        self.take_in(self.exchange(self._planner.memory(layers=False)))

    def exchange(self, ours: Snapshot) -> dict[str, Snapshot]:
        """Read the files that have changed, and write our news. Returns the first, by name."""
        news: dict[str, Snapshot] = {}
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._read(news)
            self._write(ours, news)
        except OSError as error:
            self.problems = self.problems | {"": f"cannot use {self.folder}: {error.strerror}"}
            return news
        self.problems = {n: why for n, why in self.problems.items() if n in self._files}
        return news

    def take_in(self, news: dict[str, Snapshot]) -> None:
        """Oldest first, so that each is fitted to all that came before it."""
        for name, theirs in sorted(news.items(), key=lambda entry: entry[1].memory.latest):
            began, file = time.monotonic(), self._files[name]
            frames = (self._frames[robot] for robot in file.robots if robot in self._frames)
            try:
                self._planner.take_in(theirs, hurry=True, stated=next(frames, None))
            except InputError as error:
                self.problems[name] = f"{name}: {error}"
                continue
            file.due = began + (time.monotonic() - began) / DUTY
            ours = self._planner.keeper.ledger.memory.recordings
            for id, stated in theirs.memory.recordings.items():
                if id in ours and ours[id].held_back and not stated.held_back:
                    self.problems[name] = f"{name}: held back, because {ours[id].held_back}"
                    file.stamp, file.due = None, max(file.due, began + RETRY)
                elif (
                    id in ours
                    and not stated.held_back
                    and (stated.robot != self._planner.robot or file.is_namesakes)
                ):
                    self._frames[stated.robot] = stated.frame_to(ours[id])

    def _read(self, news: dict[str, Snapshot]) -> None:
        # A name that begins with a dot is a draft, of ours or of a syncing program's.
        paths = [p for p in self.folder.iterdir() if not p.name.startswith(".") and p.is_file()]
        self._files = {path.name: self._files.get(path.name, _File()) for path in paths}
        for path in paths:
            file = self._files[path.name]
            if time.monotonic() < file.due or (stamp := _stamp_of(path)) == file.stamp:
                continue
            file.stamp = stamp
            self.problems.pop(path.name, None)
            try:
                theirs = news[path.name] = replace(memory_file.read(path), layers=None)
            except InputError as error:
                self.problems[path.name], file.holds = str(error), None
                continue
            file.robots = {each.robot for each in theirs.memory.in_order}
            file.holds = _contents_of(theirs.memory)
            file.is_namesakes |= self._has_begun and self._planner.robot in file.robots
            if file.is_namesakes:
                self.problems[path.name] = (
                    f"another robot is also named {self._planner.robot!r}; set robot_name"
                )
        self._has_begun = True

    def _write(self, ours: Snapshot, news: dict[str, Snapshot]) -> None:
        memory, robot = ours.memory, self._planner.robot
        own = [
            each
            for each in memory.in_order
            if each.robot in (robot, "")
            and not each.is_empty
            and not self._files.get(each.id + SUFFIX, _File()).is_namesakes
        ]
        files = {each.id + SUFFIX: Memory({each.id: each}) for each in own}
        if own or memory.forgets or memory.dropped:
            # The newest file carries every forget and drop, and ties them to its frame.
            name = (own[-1].id if own else hashlib.sha256(robot.encode()).hexdigest()[:32]) + SUFFIX
            files[name] = replace(memory, recordings={each.id: each for each in own[-1:]})
        for name, shared in files.items():
            # One that has just been read may be newer than ours, if this robot was killed.
            if name not in news and self._files.get(name, _File()).holds != _contents_of(shared):
                memory_file.write(replace(ours, memory=shared), self.folder / name)
                self._files[name] = _File(
                    _stamp_of(self.folder / name), robots={robot}, holds=_contents_of(shared)
                )
        for name, file in self._files.items():
            id = name.removesuffix(SUFFIX)
            is_gone = id not in memory.recordings and (id in memory.dropped or memory.holder_of(id))
            if is_gone and file.robots == {robot} and name not in news:
                (self.folder / name).unlink(missing_ok=True)


def _contents_of(memory: Memory) -> object:
    """What tells whether a file has to be written again."""
    versions = [(each.version, each.held_back) for each in memory.in_order]
    return versions, set(memory.forgets), memory.dropped


def _stamp_of(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:  # Its owner has just removed it.
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
