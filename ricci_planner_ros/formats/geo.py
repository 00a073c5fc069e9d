"""Latitude and longitude, for programs that read or write them."""

from ..core.geo import Projection

__all__ = ["Projection"]
