"""What every benchmark prints."""

import os
import platform
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import scipy

OUT = Path("out")


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(
        (line.split(": ")[1] for line in lines if "model name" in line), platform.machine()
    )
    return (
        f"{model}, {os.cpu_count()} cores; Python {platform.python_version()}, "
        f"numpy {np.__version__}, scipy {scipy.__version__}"
    )


def table(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """Print rows as they come; the first one's keys are the heading."""
    print(f"\n## {title}\n")
    heading: list[str] = []
    for row in rows:
        if not heading:
            heading = list(row)
            print("|", " | ".join(heading), "|\n" + "|-" * len(heading) + "|")
        print("|", " | ".join(str(row.get(key, "")) for key in heading), "|", flush=True)


def resident_mb(pid: int | str = "self", key: str = "VmRSS") -> float:
    """VmHWM is the peak."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) * 1024 / 1e6
