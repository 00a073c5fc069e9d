"""Keep the memory, and the model that is folded from it, in step."""

import dataclasses
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from .errors import MemoryFullWarning
from .memory import fold
from .memory.ageing import HEADROOM, under_cap
from .memory.fitting import Survey
from .memory.fold import Placed
from .memory.ledger import Ledger
from .memory.memory import Memory
from .memory.recording import FINAL, Part, Recording
from .memory.store import Store
from .memory.tables import Tables, since
from .obstacles.obstacle_set import ObstacleSet
from .scan_check.intake import ScanIntake
from .settings import Settings
from .world_model import WorldModel

BASE_FROM = 400  # bytes of recordings for each sample, which is about four times the layers'

Changes = list[tuple[Tables, Placed]]


class Keeper:
    """Lessons go straight into the layers, and wait in a draft for the open recording. Every other
    change is made to the recordings, within `editing`, and the layers then follow."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.ledger = settings, Ledger()
        self.model = WorldModel(settings, ObstacleSet(settings), settings.lattice_pitch)
        self.intake = ScanIntake(self.model.store)
        self.chapter = FINAL  # that the next lesson belongs to
        self.edits = 0  # counts the changes that were no lessons
        self._survey: Survey | None = None  # the last that was read off the store
        self._in_step_with: Memory | None = None  # what the layers show, while an edit is made
        self._base: fold.Base | None = None
        self._growing: set[str] = set()  # the recordings that have been added to by a merge
        self._retry_at = 0.0  # bytes, if folding could not bring the recordings under the cap
        self._drafted = FINAL  # the chapter of what is in the draft

    def lesson(self, stamp: float = math.nan) -> Store:
        """Call before anything is learned. Returns the store to learn it into."""
        if self.chapter != self._drafted or self.model.store.draft.is_full:
            self.collect()
            self.keep_under_cap()
        if self.ledger.is_between_lessons and (known := self.ledger.known()):
            # Both are cheap only while the store holds nothing else.
            self.survey_of(known)
            shown = [each for each in self.collect().shown() if not each.recording.is_empty]
            if shown == self._oldest_of(shown):
                self._keep_base(shown, self.model.store)
        store, self._drafted = self.model.store, self.chapter
        store.draft.stamp, store.draft.learned = stamp, self.ledger.prepare(self.settings, stamp)
        store.walls.own.times = stamp, store.draft.learned
        return store

    def collect(self) -> Ledger:
        """Move the draft into the open recording. Returns the ledger, which is then up to date."""
        if tables := self.model.store.take_draft():
            self.ledger.add(Part(tables, self._drafted))
        return self.ledger

    def survey_of(self, placed: list[Placed]) -> Survey:
        """Of recordings in the memory's frame."""
        if self._survey and self._survey.placed == placed:
            return self._survey
        survey, ledger = Survey(placed, self.settings.robot_radius), self.collect()
        shown = (each for each, _ in ledger.shown() if not each.is_empty)
        is_in_step = self._in_step_with in (None, ledger.memory)
        if is_in_step and placed == [Placed(each, each.motion) for each in shown]:
            survey.read_off(self.model.store, ledger.view.inverse)
            self._survey = survey
        return survey

    def end_recording(self) -> None:
        self.collect().end()
        self.model.store.own_floor.data[: self.model.tiles.count] = 0

    @contextmanager
    def editing(self, hurry: bool = False) -> Iterator[Ledger]:
        """In a `hurry`, rows that only add to the recordings are laid on the layers as they come.
        That costs nothing for the ground's history, but leaves ties to the order of arrival."""
        ledger = self.collect()
        before, memory = ledger.shown(), ledger.memory
        self._in_step_with = memory
        try:
            yield ledger
        finally:
            self._in_step_with = None
        ledger.settle_ended_runs()
        self.edits += memory is not ledger.memory
        # A recording that has grown may also have lost rows to a new forget.
        self._follow(
            before, ledger.shown(), hurry and ledger.memory.forgets.keys() == memory.forgets.keys()
        )

    def _follow(self, before: list[Placed], after: list[Placed], hurry: bool) -> None:
        """Bring the layers from one fold to another."""
        store, ids = self.model.store, {each.id for each, _ in before}
        was_outgrown = self._base is not None and not self._base.leads(before)
        added: Changes = []
        if hurry or after[: len(before)] == before:  # The fold would take them last in any case.
            before, added = _additions(before, after)
        self._growing |= ids & {each.id for _, (each, _) in added}
        changes = _differences(before, after)
        self.edits += bool(changes or added)
        if changes and self._base and not self._base.leads(after):
            self._base = None
        region = fold.covered_by(store, changes)
        if region and (was_outgrown or region.holds_most_of(store.tiles)):
            self.rebuild()  # It costs little more, gives tiles back, and makes a new base.
            return
        if grown := fold.covered_by(store, added):
            fold.add_rows(store, added)
            if any({"walls", "clear"} & tables.keys() for tables, _ in added):
                store.walls.forget(grown)
                fold.fold_walls(store, after, grown)
        if region:
            fold.refold(store, after, region, self._base)
        if _maps_in(before) != _maps_in(after) or any(each.recording.maps for _, each in added):
            store.map.set(fold.maps_of(after))

    def rebuild(self, layers: Tables | None = None, radius: float = 0.0) -> None:
        """Make the model afresh: from the recordings, or from layers that a store has exported.

        `radius` is that store's, if it is not ours. `max_samples` never cuts what is known.
        """
        shown, old = self.collect().shown(), self.model
        model = WorldModel(self.settings, old.obstacles, self.settings.lattice_pitch)
        if layers is None:
            self._fold_all(model.store, shown)
        else:
            fold.add_layers(model.store, layers, radius or self.settings.robot_radius)
        model.store.map.set(fold.maps_of(shown))
        model.borrowed.floor = old.borrowed.floor
        for name, layer in old.user_layers.items():
            model.set_cost_layer(name, layer.source)
        lowest, self.model, self.intake = self.intake.lowest, model, ScanIntake(model.store)
        self.intake.lowest, self.edits = lowest, self.edits + 1

    def _fold_all(self, store: Store, shown: list[Placed]) -> None:
        if self._base and self._base.leads(shown):
            fold.fold(store, shown, base=self._base)
            return
        old = self._oldest_of(shown)
        fold.fold_ground(store, old)
        self._keep_base(old, store)
        fold.fold_ground(store, shown[len(old) :])
        fold.fold_walls(store, shown)

    def _oldest_of(self, shown: list[Placed]) -> list[Placed]:
        """Those before the run's first, and before any that another robot is still adding to."""
        ledger = self.ledger
        return list(takewhile(lambda each: each[0].id not in ledger.run | self._growing, shown))

    def _keep_base(self, old: list[Placed], store: Store) -> None:
        """Only if it is much smaller than the recordings, and so quicker to read."""
        if sum(each.nbytes for each, _ in old) > BASE_FROM * store.samples.count:
            self._base = fold.Base(old, store, self.settings)

    def keep_under_cap(self) -> None:
        ledger, cap = self.ledger, 1e6 * self.settings.max_history
        last = ledger.open
        if last and last.nbytes > cap / 2:  # Only one that has ended can be folded.
            self.end_recording()
            ledger.begin(self.settings, f"{last.name}+")
        if ledger.doubt or ledger.memory.nbytes <= max(cap, self._retry_at):
            return
        spared = {each.id for each in ledger.memory.recordings.values() if _is_in_use(each, ledger)}
        before = ledger.memory
        ledger.memory = under_cap(before, cap, spared, self.model.store)
        now = ledger.memory.recordings  # One that has been folded is in the memory's frame.
        ledger.run &= {id for id, each in before.recordings.items() if now.get(id) is each}
        self.edits += ledger.memory is not before
        self._retry_at = 0.0
        if ledger.memory.nbytes > cap:
            self._retry_at = (1 + HEADROOM) * ledger.memory.nbytes
            warnings.warn(
                f"the recordings need {ledger.memory.nbytes / 1e6:.1f} MB even when folded; raise "
                f"max_history ({self.settings.max_history:g}), or drop some",
                MemoryFullWarning,
                stacklevel=2,
            )

    def configure(self, settings: Settings) -> None:
        self.settings, self.model.samples.max_samples = settings, settings.max_samples
        self.model.obstacles.configure(settings)
        if (last := self.ledger.open) and last.body.body != settings.body:
            body = dataclasses.replace(last.body, **settings.body)
            self.ledger.memory = self.ledger.memory.replacing(
                [dataclasses.replace(last, body=body)]
            )


def _is_in_use(recording: Recording, ledger: Ledger) -> bool:
    return recording is ledger.open or any(part.chapter != FINAL for part in recording.parts)


def _differences(before: list[Placed], after: list[Placed]) -> Changes:
    """The parts that have come, gone or moved."""
    old, new = (
        {(id(t), each.motion): (t, each) for each in shown for t in each.recording.counted}
        for shown in (before, after)
    )
    return [part for key, part in (old | new).items() if key not in old or key not in new]


def _additions(before: list[Placed], after: list[Placed]) -> tuple[list[Placed], Changes]:
    """`before`, as it would be with the rows that have only been added; and those rows."""
    earlier, added = {each.recording.id: each for each in before}, []
    for each in after:
        old, new = earlier.get(each.recording.id), each.recording
        if old is None:
            added.append((new.tables, each))
        elif old.motion == each.motion and new.revised <= old.recording.updated < new.updated:
            added.append((since(new.tables, old.recording.updated), each))
        else:
            continue
        earlier[new.id] = each
    return list(earlier.values()), added


def _maps_in(shown: list[Placed]) -> set[object]:
    return {(each.recording.maps, each.motion) for each in shown if each.recording.maps}
