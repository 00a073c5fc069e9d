"""The part of a `Planner` that lists, drops, merges, forgets and saves recordings."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .alignment.fit import Outcome
from .body_settings import BodySettings
from .datum import Datum
from .errors import InputError
from .geo import motion_between
from .geometry import Rigid
from .learner import Learner
from .memory import file as memory_file
from .memory.comparison import Comparison, compare
from .memory.fitting import Survey, brought_into, unlinked
from .memory.memory import Forget, Memory
from .memory.recording import Recording
from .memory.snapshot import Snapshot
from .shapes import Mask, Shape, shape_of

LONGEST_NAME = 200  # characters


class Librarian(Learner):
    def __init__(self, robot_radius: Any = None, **settings: Any) -> None:
        super().__init__(robot_radius, **settings)
        self.frame = ""  # the frame of all positions, if known; saved with the memory
        self.site = ""  # tells apart places whose frames have the same name
        self.datum: Datum | None = None  # ties the frame to the Earth, if known; saved likewise
        self._driven = 0.0  # m that the store had counted when new tracks were last looked for
        self._tried: dict[str, float] = {}  # m of the open recording when it was last fitted

    @property
    def robot(self) -> str:
        """The name that new recordings bear. It starts as the computer's."""
        return self.keeper.ledger.robot

    @robot.setter
    def robot(self, name: str) -> None:
        self.keeper.ledger.robot = name

    @property
    def recordings(self) -> list[Recording]:
        """Oldest first."""
        return self.keeper.collect().memory.in_order

    @property
    def revision(self) -> tuple[int, int]:
        """Differs from its earlier value whenever `memory` would."""
        return self.keeper.edits, self.model.store.revision

    def begin_recording(self, name: str = "") -> None:
        """End the open recording. What is learned from now on can be dropped by this name."""
        if not (isinstance(name, str) and name.isprintable() and len(name) <= LONGEST_NAME):
            raise InputError(f"a recording's name is one line of at most {LONGEST_NAME} characters")
        if any((each.name, each.robot) == (name, self.robot) for each in self.recordings):
            raise InputError(f"there is already a recording named {name!r}")
        self._end_recording()
        self.keeper.ledger.begin(self.settings, name)

    def compare_recording(self, name: str) -> Comparison:
        """The floor and the walls that a recording adds or removes, or would if it were used."""
        ledger = self.keeper.collect()
        chosen = ledger.placed(ledger.named(name))
        others = [each for each in ledger.shown() if each.recording is not chosen.recording]
        return compare(self.model.store, chosen, others)

    def drop_recording(self, name: str) -> None:
        """Take back all that a recording taught. No merge will bring it back."""
        self.drop([self.keeper.collect().named(name)])

    def drop(self, recordings: list[Recording]) -> None:
        with self.keeper.editing() as ledger:
            ids = [id for each in recordings for id in (each.id, *each.holds)]
            ledger.take(ledger.memory.union(Memory(dropped=dict.fromkeys(ids, ledger.tick()))))
            if ledger.doubt and not ledger.run & ledger.memory.recordings.keys():
                ledger.end_run()
            for each in ledger.memory.in_order:  # What they contradicted may have gone.
                if each.held_back and each.id not in ledger.run:
                    offered = Memory({each.id: replace(each, held_back="")})
                    self._bring_in(offered, Rigid(), must_meet=True)

    @contextmanager
    def recording_of(self, name: str, id: str) -> Iterator[None]:
        """Learn a file as a recording of its own. If that fails, nothing of it is kept."""
        self._end_recording()
        ledger, before = self.keeper.ledger, self.keeper.ledger.memory
        state = ledger.view, ledger.doubt, ledger.run, ledger.has_recorder
        must_confirm = ledger.must_confirm
        ledger.run, ledger.has_recorder, ledger.file_name = set(), False, name
        id, declined = ledger.begin(self.settings, name, id).id, self.model.samples.declined
        try:
            yield
        except BaseException:
            with self.keeper.editing():
                ledger.memory = before
            raise
        else:
            ledger.has_recorder = False
            if self.model.samples.declined > declined:  # With more room, it may be learned again.
                self.keeper.collect().rename(id, secrets.token_hex(16))
            self._fit_run(may_hold_back=True)
        finally:
            with self.keeper.editing():
                self.keeper.end_recording()
                ledger.view, ledger.doubt, ledger.run, ledger.has_recorder = state
                ledger.must_confirm, ledger.file_name = must_confirm, ""
        self.keeper.keep_under_cap()

    def merge(self, other: "Librarian") -> None:
        """Add the recordings of another planner, and obey its forgets. Any order of merges, and
        any repeat, gives the same memory."""
        self.take_in(other.memory(layers=False))

    def take_in(self, other: Snapshot, hurry: bool = False, stated: Rigid | None = None) -> None:
        """`merge`, for what a file holds. `stated` leads from its frame to ours, if known."""
        for name in ("frame", "site"):
            ours, theirs = getattr(self, name), getattr(other, name)
            if ours and theirs and ours != theirs:
                raise InputError(f"cannot merge a memory of {name} {theirs!r} into one of {ours!r}")
        corners = [r.motion.of_points(r.box) for r in other.memory.in_order]
        if not stated and self.datum and other.datum not in (None, self.datum):
            middle = np.concatenate([*corners, [] if any(map(len, corners)) else [0j]]).mean()
            stated = motion_between(other.datum or self.datum, self.datum, complex(middle))
        with self.keeper.editing(hurry) as ledger:
            is_sensed = any(each.is_sensed for each in other.memory.in_order)
            self._bring_in(other.memory, stated or Rigid(), ledger.must_confirm and is_sensed)
        self.keeper.keep_under_cap()
        self.frame, self.site = self.frame or other.frame, self.site or other.site
        self.datum = self.datum or other.datum

    def forget(self, region: Shape | Mask | None = None) -> int:
        """Forget a `Disc`, `Polygon` or `Mask`, or all. Returns how many samples went."""
        before, keeper, store = self.sample_count, self.keeper, self.model.store
        if region is None:
            self.drop(self.recordings)
            keeper.rebuild()
            return before
        shape = shape_of(
            replace(region, cells=region.cells.copy()) if isinstance(region, Mask) else region
        )
        ledger = keeper.collect()
        forget = Forget(shape, ledger.view.inverse, ledger.tick())
        if ledger.doubt:  # Nobody knows where the region lies in the rest.
            ledger.change_run(lambda each: ledger.revised(forget.applied_to(each)))
        else:
            ledger.take(ledger.memory.union(Memory(forgets={secrets.token_hex(16): forget})))
        store.forget(shape)
        keeper.edits += 1
        # Only building afresh gives tiles back.
        if len(store.slots_in(shape)) > store.tiles.count / 2 or store.samples.declined:
            keeper.rebuild(store.export())
        return before - self.sample_count

    def memory(self, layers: bool = True) -> Snapshot:
        """All that has been learned. With the `layers`, it is quicker to restore."""
        ledger = self.keeper.collect()
        held = any(each.held_back for each, _ in ledger.shown())
        is_as_saved = layers and ledger.view == Rigid() and not (ledger.doubt or held)
        return Snapshot(
            BodySettings(**self.settings.body), self.frame, self.site, self.datum,
            ledger.memory.settled(), self.model.store.export() if is_as_saved else None,
        )  # fmt: skip

    def restore(self, saved: Snapshot) -> None:
        """Replace all that has been learned."""
        ledger = self.keeper.collect()
        ledger.end_run()
        ledger.take(saved.memory)
        self.keeper.rebuild(saved.layers, saved.body.robot_radius)
        self.datum = saved.datum or self.datum

    def save(self, path: str | Path) -> None:
        """Write the memory. A crash or a full disk leaves the earlier file whole."""
        self._fit_run(may_hold_back=False)
        memory_file.write(self.memory(), path)

    def _bring_in(self, theirs: Memory, stated: Rigid, must_meet: bool) -> None:
        ledger = self.keeper.ledger
        ours = ledger.memory.less_held_back(theirs)
        news = brought_into(ours, theirs, stated, self.keeper.survey_of, must_meet)
        if _adds_to(ours, news):
            ledger.take(ours.union(news))

    def _fit_new_tracks(self) -> None:
        """Look for a steady offset each time that the tracks taught directly have doubled."""
        ledger, driven = self.keeper.ledger, self.model.store.passes.driven
        if ledger.has_recorder or driven == self._driven or len(ledger.memory.recordings) < 2:
            return
        last, self._driven = self.keeper.collect().open, driven
        if last and last.metres > 2 * self._tried.get(last.id, 0.0):
            self._tried = {last.id: last.metres}
            if not last.is_sensed:
                self._fit_run(may_hold_back=False)

    def _end_recording(self) -> None:
        self._fit_run(may_hold_back=True)
        self.keeper.end_recording()
        self.keeper.keep_under_cap()

    def _fit_run(self, may_hold_back: bool) -> None:
        """Fit what was taught directly to the older recordings. If it is moved, it ends."""
        ledger, radius = self.keeper.collect(), self.settings.robot_radius
        run = ledger.placed_run()
        if ledger.has_recorder or not (run and ledger.known()):
            return
        known = self.keeper.survey_of(ledger.known())
        found = known.fit_of(Survey(run, radius), run[0].recording.motion)
        misfit, is_moved = known.misfit(found) * may_hold_back, found.outcome is Outcome.MOVED

        def placed(recording: Recording) -> Recording:
            share = recording.fit if math.isnan(found.share) else found.share
            recording = ledger.revised(recording.changed(unlinked)) if is_moved else recording
            return replace(recording, motion=found.motion, fit=share, held_back=misfit)

        with self.keeper.editing():
            ledger.change_run(placed)
            if is_moved or misfit:
                self.keeper.end_recording()


def _adds_to(ours: Memory, news: Memory) -> bool:
    drops = any(time > ours.dropped.get(id, -1.0) for id, time in news.dropped.items())
    return bool(drops or news.recordings or news.forgets.keys() - ours.forgets.keys())
