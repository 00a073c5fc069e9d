"""Notice rows that take turns between several tracks. Joining them would prove ground between."""

import numpy as np

from ..core.errors import InputError

BLOCK = 48  # rows that are judged together
MOST_MOVERS = 12
APART = 3.0  # times a mover's own step, from which its rows are not those next to it in the file
HARMLESS = 1.0  # robot radii; no wall fits between tracks this near


def check_one_mover(places: np.ndarray, radius: float) -> None:
    places = places[np.isfinite(places)]
    if len(places) < BLOCK:
        return
    blocks = np.append(places[: len(places) // BLOCK * BLOCK], places[-BLOCK:]).reshape(-1, BLOCK)
    step = _usual_step(blocks, 1)
    blocks, step = blocks[step > HARMLESS * radius], step[step > HARMLESS * radius]
    for movers in range(2, MOST_MOVERS + 1) if len(blocks) else ():
        own = _usual_step(blocks, movers)
        # A track that goes round and round comes back exactly. Those of several movers creep on.
        if ((own > 0) & (APART * own < step)).any():
            raise InputError(
                f"its rows seem to take turns between {movers} tracks, and no column tells them "
                "apart; add one, name it with --columns X,Y,ID, or leave out --track"
            )


def _usual_step(blocks: np.ndarray, lag: int) -> np.ndarray:
    return np.median(np.abs(blocks[:, lag:] - blocks[:, :-lag]), axis=1)
