"""Maps in the format of Nav2's map_server: a YAML file that names an image."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.extras import needs_extra
from ..core.geometry import MAX_COORDINATE
from ..core.memory.known_map import MAX_CELLS, Map
from ..core.shapes import Mask

MAX_YAML_BYTES = 1_000_000
# map_saver writes unknown as grey 205, and on Humble a free_thresh that reloads it as free.
UNKNOWN_OCCUPANCY = (255 - 205) / 255
REQUIRED_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
MODES = ("trinary", "scale", "raw")


def read_map(path: str | Path) -> Map:
    """Read a map as Nav2's costmap does, which ignores the origin's yaw."""
    path = Path(path)
    try:
        keys = _read_keys(path)
        resolution = _number("resolution", keys["resolution"], 1e-4, 100)
        origin = _origin(keys["origin"])
        free_levels, occupied_levels = _classify_levels(keys)
        levels, opaque = _read_image(path.parent / str(keys["image"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    known = opaque | (keys["mode"] == "raw")
    free, occupied = (
        Mask((chosen[levels] & known)[::-1], resolution, origin)
        for chosen in (free_levels, occupied_levels)
    )
    return Map(free, occupied)


def origin_yaw(path: Path) -> float:
    return _number("origin", _read_keys(path)["origin"][2], -math.inf, math.inf)


def _read_keys(path: Path) -> dict[str, Any]:
    with needs_extra("maps", "reading a map"):
        import yaml
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise InputError(f"a map's YAML file may hold at most {MAX_YAML_BYTES:,} bytes")
        keys = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(str(error.strerror)) from error
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
    missing = [key for key in REQUIRED_KEYS if not isinstance(keys, dict) or key not in keys]
    if missing:
        raise InputError(f"not a map_server map: it lacks {', '.join(missing)}")
    keys["mode"] = str(keys.get("mode", "trinary")).lower()
    if keys["mode"] not in MODES:
        raise InputError(f"mode must be one of {', '.join(MODES)}, not {keys['mode']!r}")
    return keys


def _number(name: str, value: Any, low: float, high: float) -> float:
    try:
        number = float(value)  # PyYAML leaves 5e-2 as text.
    except (TypeError, ValueError):
        number = math.nan
    if not low <= number <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return number


def _origin(value: Any) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 3:
        raise InputError(f"origin must be [x, y, yaw], not {value!r}")
    x, y = (_number("origin", part, -MAX_COORDINATE, MAX_COORDINATE) for part in value[:2])
    return x, y


def _classify_levels(keys: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Which of the 256 grey levels are free, and which are occupied."""
    free_below = _number("free_thresh", keys["free_thresh"], 0, 1)
    occupied_from = _number("occupied_thresh", keys["occupied_thresh"], 0, 1)
    negate = _number("negate", keys["negate"], 0, 1)
    levels = np.arange(256)
    if keys["mode"] == "raw":
        return levels == 0, (levels > 0) & (levels <= 100) & (levels >= 100 * occupied_from)
    occupancy = (levels if negate else 255 - levels) / 255
    occupied = occupancy >= occupied_from
    return (occupancy <= free_below) & (occupancy < UNKNOWN_OCCUPANCY) & ~occupied, occupied


def _read_image(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Grey levels from 0 to 255, and where the image is opaque."""
    with needs_extra("maps", "reading a map"):
        from PIL import Image
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_CELLS rules.
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_CELLS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip to white
                return (np.asarray(image) >> 8).astype(np.uint8), np.array(True)
            if image.mode == "L" and "transparency" not in image.info:
                return np.asarray(image), np.array(True)
            pixels = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError as error:
        raise InputError(f"its image has more than the limit of {MAX_CELLS:,} cells") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"cannot read its image {path}: {error}") from error
    mean = pixels[..., :3].sum(axis=2, dtype=np.uint16) // 3
    return mean.astype(np.uint8), pixels[..., 3] == 255
