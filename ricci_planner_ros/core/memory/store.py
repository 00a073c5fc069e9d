"""All that has been learned. Everything else in the world model is derived from it."""

from ..grid.tiles import Tiles
from .samples import Samples
from .traffic import Traffic


class Store:
    def __init__(self, tiles: Tiles, body_radius: float, max_samples: int) -> None:
        self.tiles, self.body_radius = tiles, body_radius
        self.samples = Samples(tiles, body_radius, max_samples)
        self.traffic = Traffic(self.samples)
