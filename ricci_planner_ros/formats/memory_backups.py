"""Look after a long-lived planner's memory file: load it, save it, and back it up."""

import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import MemoryFileError
from ..core.memory import file as memory_file
from ..core.memory.snapshot import Snapshot
from ..core.planner import Planner

KEPT_BACKUPS = 10  # of each kind


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keep other nodes and commands from writing a memory. The lock ends with the process."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = target.with_name(f".{target.name}.lock").open("a")
    except OSError:  # Nor can the memory be written there, and each save will say so.
        yield
        return
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MemoryFileError(
                f"{path} is in use by another node or command; stop that, or use another file"
            ) from None
        yield


class MemoryFile:
    """Never overwrites a file that it could not load, or that someone else has since changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: tuple[int, int] | None = None  # of the file, while it holds nothing we lack

    def read(self) -> Snapshot:
        return memory_file.read(self.path)

    def load_into(self, planner: Planner) -> bool:
        """Whether there was a file. Raises MemoryFileError if it is not this planner's."""
        stamp = self._present_stamp()
        if stamp is None:
            return False
        memory = self.read()
        for name, parameter in (("frame", "global_frame"), ("site", "site")):
            saved, wanted = getattr(memory, name), getattr(planner, name)
            if saved and wanted and saved != wanted:
                raise MemoryFileError(
                    f"{self.path} was learned in {name} {saved!r}, but {parameter} is {wanted!r}; "
                    "correct that, or choose another memory_file"
                )
        planner.site = planner.site or memory.site
        planner.restore(memory)
        # Another radius thins the samples out, so the original is worth a backup.
        self._stamp = stamp if memory.body.robot_radius == planner.settings.robot_radius else None
        return True

    def save(self, memory: Snapshot) -> Path | None:
        """Returns where the earlier file was copied, if it held something that would be lost."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        backup = None
        if self._present_stamp() not in (None, self._stamp):
            backup = self.copy_aside("replaced")
            self._stamp = self._present_stamp()
        memory_file.write(memory, self.path)
        self._stamp = self._present_stamp()
        return backup

    def copy_aside(self, kind: str) -> Path:
        """Copy the file to a dated name beside it, and drop the oldest copies of that kind."""
        backup = self._new_backup(kind)
        shutil.copy2(self.path, backup)
        self._drop_oldest(kind, backup)
        return backup

    def back_up(self, memory: Snapshot) -> Path:
        """Write a dated copy beside the file, and drop the oldest ones."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        backup = self._new_backup("backup")
        memory_file.write(memory, backup)
        self._drop_oldest("backup", backup)
        return backup

    def _drop_oldest(self, kind: str, newest: Path) -> None:
        prefix = f"{self.path.name}.{kind}-"
        backups = sorted(p for p in self.path.parent.iterdir() if p.name.startswith(prefix))
        for old in [p for p in backups if p != newest][: 1 - KEPT_BACKUPS]:
            old.unlink()

    def _new_backup(self, kind: str) -> Path:
        stamp = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{time.time_ns() % 10**9:09}"
        return self.path.with_name(f"{self.path.name}.{kind}-{stamp}")

    def _present_stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size
