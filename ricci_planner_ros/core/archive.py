"""How all that is saved is kept: a zip of .npy arrays after a JSON header, with no pickle."""

import glob
import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError

MAX_BYTES = 16 << 30  # unpacked; more than the largest max_samples can need
_HEADER = "header.json"

Header = dict[str, Any]
ArrayReader = Callable[[str], np.ndarray]


def is_archive(path: str | Path) -> bool:
    """Whether a file begins as one does, even if the rest is damaged."""
    with Path(path).open("rb") as file:
        start = file.read(30 + len(_HEADER))
    return start.startswith(b"PK") and start.endswith(_HEADER.encode())


@dataclass(frozen=True)
class Format:
    noun: str  # what a file holds, such as "memory"
    version: int
    error: type[InputError] = InputError

    @property
    def name(self) -> str:
        return f"ricci-planner-{self.noun}"

    def write(
        self, path: str | Path, header: Header, arrays: Iterable[tuple[str, np.ndarray]]
    ) -> None:
        """Write beside the target, flush to the disk, then rename over it."""
        target = Path(path).resolve()
        _remove_abandoned_drafts(target)
        draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
        header = {"format": self.name, "version": self.version, **header}
        try:
            with draft.open("wb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                with zipfile.ZipFile(file, "w") as archive:
                    # numpy's own scalars may stand in a setting.
                    archive.writestr(_HEADER, json.dumps(header, indent=2, default=np.generic.item))
                    for name, array in arrays:
                        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                            np.save(member, array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def holds(self, path: str | Path) -> bool:
        try:
            with self.reading(path):
                return True
        except InputError:
            return False

    @contextmanager
    def reading(self, path: str | Path) -> Iterator[tuple[Header, ArrayReader]]:
        """Whatever the block trips over in the file is reported as damage."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GiB")
                header = json.loads(archive.read(_HEADER))
                if header["format"] != self.name:
                    raise ValueError(f"its format is {header['format']!r}")
                if header["version"] <= self.version:
                    # Reading a member whole makes zipfile check its CRC before numpy believes it.
                    yield (
                        header,
                        lambda name: np.load(
                            io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False
                        ),
                    )
                    return
        except OSError as error:
            raise self.error(f"cannot read {path}: {error.strerror or error}") from error
        except (
            zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError, EOFError,
            RuntimeError,
        ) as error:  # fmt: skip
            raise self.error(f"{path} is damaged or is not a saved {self.noun}: {error}") from error
        raise self.error(
            f"{path} has format version {header['version']}, and this release reads up to "
            f"{self.version}; upgrade ricci_planner_ros"
        )


def _remove_abandoned_drafts(target: Path) -> None:
    """A writer that was killed leaves its draft; months of those would fill the disk."""
    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.draft"):
        writer = draft.name.split(".")[-2]
        if writer.isdigit() and not Path("/proc", writer).exists():
            draft.unlink(missing_ok=True)
