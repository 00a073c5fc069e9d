"""Latitude and longitude, to and from the metres of a frame, as navsat_transform converts them."""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike

from .datum import Datum
from .errors import InputError
from .extras import needs_extra
from .geometry import Rigid, from_xy, to_xy

FURTHEST = 100_000.0  # m from the datum
UTM_LATITUDES = -80, 84


class Projection:
    """The datum's UTM zone, turned to true north there; or its tangent plane."""

    def __init__(self, datum: Datum) -> None:
        with needs_extra("gps", "reading latitude and longitude"):
            import pyproj
        self._datum, latitude, longitude = datum, datum.latitude, datum.longitude
        if datum.local_cartesian:
            self._project = pyproj.Proj(
                proj="ortho", lat_0=latitude, lon_0=longitude, ellps="WGS84"
            )
        elif UTM_LATITUDES[0] <= latitude < UTM_LATITUDES[1]:
            self._project = pyproj.Proj(proj="utm", zone=_zone(latitude, longitude), ellps="WGS84")
        else:
            raise InputError(f"UTM does not reach latitude {latitude:g}; use local_cartesian")
        convergence = self._project.get_factors(longitude, latitude).meridian_convergence
        self._origin = complex(*self._project(longitude, latitude))
        self._turn = cmath.exp(1j * (datum.yaw + math.radians(convergence)))

    def to_metres(self, degrees: ArrayLike) -> np.ndarray:
        """(n, 2) x and y, from (n, 2) latitudes and longitudes."""
        latitude, longitude = np.asarray(degrees, float).T
        east, north = self._project(longitude, latitude)
        with np.errstate(invalid="ignore"):
            places = (np.asarray(east) + 1j * np.asarray(north) - self._origin) / self._turn
        if len(far := np.flatnonzero(~(np.abs(places) <= FURTHEST) | (np.abs(longitude) > 360))):
            raise InputError(
                f"latitude {latitude[far[0]]:g}, longitude {longitude[far[0]]:g} is not within "
                f"{FURTHEST / 1000:g} km of the datum {self._datum}; are the two swapped?"
            )
        return to_xy(places)

    def to_degrees(self, xy: ArrayLike) -> np.ndarray:
        places = self._origin + self._turn * (np.asarray(xy, float) @ [1, 1j])
        return np.column_stack(self._project(places.real, places.imag, inverse=True)[::-1])


def motion_between(old: Datum, new: Datum, near: complex) -> Rigid:
    """From one datum's frame into another's, exact at a place of the first."""
    if old.local_cartesian != new.local_cartesian:
        raise InputError(f"datums {old} and {new} differ in local_cartesian, and so in scale")
    degrees = Projection(old).to_degrees(to_xy(near + np.array([0, 100.0])))
    there, east = from_xy(Projection(new).to_metres(degrees)).tolist()
    turn = (east - there) / abs(east - there)
    return Rigid(turn, there - turn * near)


def _zone(latitude: float, longitude: float) -> int:
    """With the standard exceptions for Norway and Svalbard."""
    if 56 <= latitude < 64 and 3 <= longitude < 6:
        return 32
    if latitude >= 72 and 0 <= longitude < 42:
        return 31 + 2 * int((longitude + 3) // 12)
    return int((longitude + 180) // 6) % 60 + 1
