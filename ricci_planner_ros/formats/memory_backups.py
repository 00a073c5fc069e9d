"""Look after a long-lived planner's memory file: load it, save it, and back it up."""

import shutil
import time
from pathlib import Path

from ..core.errors import MemoryFileError
from ..core.memory import file as memory_file
from ..core.memory.snapshot import Snapshot
from ..core.planner import Planner

KEPT_BACKUPS = 10


class MemoryFile:
    """Never overwrites a file that it could not load, or that someone else has since changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: tuple[int, int] | None = None  # of the file, while it holds nothing we lack

    def load_into(self, planner: Planner) -> bool:
        """Whether there was a file. Raises MemoryFileError if it is not this planner's."""
        stamp = self._present_stamp()
        if stamp is None:
            return False
        memory = memory_file.read(self.path)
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
        self._stamp = stamp if memory.robot_radius == planner.settings.robot_radius else None
        return True

    def save(self, memory: Snapshot) -> Path | None:
        """Returns where the earlier file was copied, if it held something that would be lost."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        backup = None
        if self._present_stamp() not in (None, self._stamp):
            backup = self._new_backup("replaced")
            shutil.copy2(self.path, backup)
            self._stamp = self._present_stamp()
        memory_file.write(memory, self.path)
        self._stamp = self._present_stamp()
        return backup

    def back_up(self, memory: Snapshot) -> Path:
        """Write a dated copy beside the file, and drop the oldest ones."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        backup = self._new_backup("backup")
        memory_file.write(memory, backup)
        prefix = f"{self.path.name}.backup-"
        backups = sorted(p for p in self.path.parent.iterdir() if p.name.startswith(prefix))
        for old in [p for p in backups if p != backup][: 1 - KEPT_BACKUPS]:
            old.unlink()
        return backup

    def _new_backup(self, kind: str) -> Path:
        stamp = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{time.time_ns() % 10**9:09}"
        return self.path.with_name(f"{self.path.name}.{kind}-{stamp}")

    def _present_stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size
