"""A skill: learn it, plan with it, save it."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.archive import Format
from ..learning.networks import Network, forward, read_layers, read_numbers, saved_layers
from ..learning.seeds import Seeded
from ..progress import Progress, progress_bar
from .demonstrations import checked
from .manifold import Manifold
from .obstacles import Obstacles, Spheres
from .points import as_points
from .query import Motion, Query
from .roadmap import Roadmap
from .settings import SkillSettings
from .tube import Tube

FORMAT = Format("skill", 1)


class Skill:
    """Made by `learn` or `load`. Lengths are in metres, and quaternions are x y z w."""

    def __init__(
        self,
        demonstrations: list[np.ndarray],
        manifold: Manifold,
        encoder: Network,
        settings: SkillSettings,
        frame: str = "",
    ) -> None:
        self.demonstrations, self.manifold, self.encoder = demonstrations, manifold, encoder
        self.frame = frame  # that of all poses, if known; saved with the skill
        self._build(settings)

    @classmethod
    def learn(
        cls,
        demonstrations: Iterable[ArrayLike],
        seed: int = 0,
        progress: Progress | None = None,
        **settings: Any,
    ) -> "Skill":
        """From (n, 3) positions or (n, 7) poses, each in order. Keywords are `SkillSettings`."""
        limits, seed = SkillSettings(**settings), Seeded(seed).seed
        shown = checked(demonstrations, limits)
        from .training import train

        with progress_bar("training") as bar:
            return cls(shown, *train(shown, seed, progress or bar), limits)

    @property
    def settings(self) -> SkillSettings:
        return self._settings

    def configure(self, **changes: Any) -> None:
        """Change settings, with no retraining."""
        if (settings := replace(self.settings, **changes)) != self.settings:
            self._build(settings)

    def _build(self, settings: SkillSettings) -> None:
        self._settings, self.tube = settings, Tube(self.demonstrations, settings)
        self.roadmap = Roadmap(self.manifold, self.encoder, self.tube, self.demonstrations)

    def plan(self, start: ArrayLike, goal: ArrayLike, obstacles: Obstacles = ()) -> Motion:
        """A motion that is proved to keep to the settings, or a `PlanningError` that says why not.

        Each end is a position or a pose, and each obstacle a centre and a radius.
        """
        spheres = Spheres.of(obstacles, self.settings.tool_radius)
        return Query(self.manifold, self.roadmap, self.tube, self.settings, spheres).plan(
            start, goal
        )

    def encode(self, poses: np.ndarray) -> np.ndarray:
        """The latent codes of poses like the demonstrations'."""
        return forward(self.encoder, as_points(poses))

    def save(self, path: str | Path) -> None:
        manifold = self.manifold
        header = {
            "frame": self.frame,
            "settings": asdict(self.settings),
            "lengths": [len(poses) for poses in self.demonstrations],
            "layers": len(manifold.decoder),
            "bandwidth": manifold.bandwidth,
            "widest_spread": manifold.widest_spread,
        }
        arrays = [
            ("poses", self.tube.poses),
            ("centres", manifold.centres),
            ("weights", manifold.weights),
            *saved_layers("decoder", manifold.decoder),
            *saved_layers("encoder", self.encoder),
        ]
        FORMAT.write(path, header, arrays)

    @classmethod
    def load(cls, path: str | Path, **settings: Any) -> "Skill":
        """Needs only numpy and scipy. Keywords take the place of the saved settings."""
        SkillSettings(**settings)  # A bad one is no fault of the file's.
        with FORMAT.reading(path) as (header, read):
            poses, centres, weights = (
                read_numbers(read, n) for n in ("poses", "centres", "weights")
            )
            decoder, encoder = (
                read_layers(read, n, header["layers"]) for n in ("decoder", "encoder")
            )
            manifold = Manifold(
                decoder, centres, weights, header["bandwidth"], header["widest_spread"]
            )
            limits = replace(SkillSettings(**header["settings"]), **settings)
            shown = np.split(poses, np.cumsum(header["lengths"])[:-1])
            return cls(shown, manifold, encoder, limits, str(header["frame"]))
