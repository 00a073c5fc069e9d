"""Trust what was learned before a run only once the robot's own senses agree with it."""

import math
from collections import deque
from dataclasses import replace

from ..alignment.fit import Fit, Outcome, fit
from ..alignment.sketch import Sketch
from ..geometry import Rigid
from ..memory.fitting import MISFITS, Survey, unlinked
from ..memory.fold import Placed
from ..memory.known_map import KEPT, Map
from ..memory.recording import Recording
from ..planner import Planner
from ..scan import Scan

# In robot radii of progress, which is driving, or turning or waiting that counts as such:
SPACING = 2.5  # between the scans that are kept
LONGEST_WAIT = 50.0  # between two tries
SETTLED_AFTER = 500.0  # after which a fit that holds is tried no more

TURN, PAUSE = 0.5, 5.0  # rad and s that count as one SPACING
GROWTH = 1.3  # of the progress from one try to the next, so that tries stay few
MOST_SCANS = 100
SIGMAS = 2.0  # of the localiser's stated error, by which a fit may be off and still agree
MOST_REJOINED = 5  # of the latest recordings that are held back, which a run is compared with
UNCONFIRMED = "its run never saw enough of the rest of the memory to tell where it lies"
DOUBTS = {
    Outcome.APART: "the robot has not yet seen enough of it to tell where it lies",
    Outcome.NOWHERE: "what the robot sees contradicts it, and fits nowhere else in it",
    Outcome.AMBIGUOUS: "what the robot sees contradicts it, and would fit in two other places",
}


class Aligner:
    """The memory is moved into the frame that the robot reports, or set aside. A live map speaks
    for the robot if there is one, else its scans, else the shape of its track."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._keeper = planner, planner.keeper
        self._radius = planner.settings.robot_radius
        self._run: set[str] | None = None  # the ledger's, for as long as it is ours
        self._known: Survey | None = None  # None if there is nothing to fit
        self._held: dict[Recording, Survey] = {}
        self._scans: deque[Scan] = deque(maxlen=MOST_SCANS)
        self._last: dict[str, Scan] = {}  # that was kept, by sensor
        self._map: Map | None = None
        self._progress = self._due = 0.0  # robot radii, like the progress at the next try
        self._has_fitted = False
        self._has_tried = False

    @property
    def has_tried(self) -> bool:
        """Whether the memory has been compared with something that the robot sensed."""
        return self._has_tried and self._keeper.ledger.has_recorder

    def begin(self, again: bool = False) -> None:
        """Start the run, unless it has started. What was taught directly until then joins it."""
        if self._run is not None and self._keeper.ledger.has_recorder and not again:
            return
        with self._keeper.editing() as ledger:
            if ledger.has_recorder:  # Its run ends, but for a recording that has only been named.
                ledger.has_recorder, ledger.doubt = False, ""
                if not ledger.is_between_lessons:
                    self._keeper.end_recording()
                ledger.run = {ledger.open.id} if ledger.open else set()
                ledger.change_run(lambda each: replace(each, fit=math.nan, held_back=""))
            ledger.has_recorder, self._run = True, ledger.run
        self._known = self._keeper.survey_of(known) if (known := ledger.known()) else None
        self._has_fitted, self._has_tried, self._map = False, self._known is None, None
        self.start_over()
        if ledger.open and ledger.open.maps:
            self.see_map(ledger.open.maps[-1])

    def start_over(self) -> None:
        """The poses of the scans so far cannot be relied on."""
        self._scans.clear()
        self._last, self._progress, self._due = {}, 0.0, 0.0

    def see_scan(self, scan: Scan, stddev: float) -> None:
        last = self._last.get(scan.sensor)
        if last and abs(scan.origin - last.origin) < SPACING * self._radius:
            turn = math.remainder(scan.pose[2] - last.pose[2], math.tau)
            if abs(turn) < TURN and abs(scan.time - last.time) < PAUSE:
                return
        self._last[scan.sensor] = scan
        if self._is_needed:
            self._scans.append(scan.packed())
            self._progress += SPACING
        if self._is_due:
            sketch = self._sketch_of(self._map) or Sketch.of_scans(
                self._scans, self._planner.settings
            )
            self._try(sketch, 0.0 if self._map else SIGMAS * stddev)

    def see_map(self, new: Map) -> None:
        """Call before it is learned."""
        is_first, self._map = self._map is None, new
        if not (self._is_needed and (is_first or not self._has_fitted or self._is_due)):
            return
        assert self._known is not None
        maps = (old for each, at in self._known.placed if at == Rigid() for old in each.maps)
        if any(map(new.same_as, maps)):
            self._obey(self._at(Rigid()))
            self._known = None  # The localiser works on the memory's own map.
        elif sketch := self._sketch_of(new):
            self._try(sketch, 0.0)

    def is_swap(self, new: Map, is_growing: bool) -> bool:
        """Whether a map is not the next version of the last one.

        A loop closure may bend a map that `is_growing` out of all shape, but keeps its floor.
        """
        if self._map is None or self._map.occupied.share_in(new.occupied) >= KEPT:
            return False
        if is_growing:
            areas = (each.cells.sum() * each.resolution**2 for each in (new.free, self._map.free))
            return next(areas) < KEPT * next(areas) or self._map.free.share_in(new.free) < KEPT**2
        old, sketch = self._sketch_of(self._map), self._sketch_of(new)
        if not (old and sketch):
            return False
        found = fit(old, sketch, self._radius, search=False).outcome
        return found is not Outcome.AGREES and (
            found is not Outcome.APART or self._map.free.share_in(new.free) < KEPT
        )

    def see_track(self, metres: float) -> None:
        """The robot has driven this much further."""
        if self._last or self._map or not self._is_needed:
            return
        self._progress += metres / self._radius
        if self._known and self._progress >= max(self._due, LONGEST_WAIT):
            self._due, ledger = 2 * self._progress, self._keeper.collect()
            run = [
                Placed(each, Rigid()) for each in ledger.memory.in_order if each.id in ledger.run
            ]
            guess = ledger.view.inverse
            if offset := self._known.offset_of(Survey(run, self._radius), guess):
                self._obey(Fit(Outcome.MOVED, guess.then(Rigid(1, offset)), math.nan))

    @property
    def _is_needed(self) -> bool:
        ledger = self._keeper.ledger
        is_settled = self._has_fitted and self._progress > SETTLED_AFTER
        return self._known is not None and ledger.run is self._run and not is_settled

    @property
    def _is_due(self) -> bool:
        return self._is_needed and self._progress >= self._due

    def _sketch_of(self, grid: Map | None) -> Sketch | None:
        sketch = grid and Sketch.of_map(grid.free, grid.occupied, self._radius)
        return sketch if sketch and len(sketch.walls) else None

    def _at(self, motion: Rigid) -> Fit:
        is_there = motion == self._keeper.ledger.view.inverse
        return Fit(Outcome.AGREES if is_there else Outcome.MOVED, motion, 1.0)

    def _try(self, sketch: Sketch, slack: float) -> None:
        ledger = self._keeper.ledger
        self._due = min(GROWTH * self._progress, self._progress + LONGEST_WAIT)
        if not (known := ledger.known()):  # It has all been dropped.
            self._known = None
            self._obey(self._at(ledger.view.inverse))
            return
        if self._known is None or (self._known.placed != known and not self._has_fitted):
            self._known = self._keeper.survey_of(known)
        self._rejoin(sketch, slack)
        found = fit(self._known.sketch, sketch, self._radius, ledger.view.inverse, slack)
        if found.outcome is Outcome.MOVED and ledger.view != Rigid():
            # The first fit may only have followed the localiser's error of the moment.
            home = fit(self._known.sketch, sketch, self._radius, Rigid(), slack, search=False)
            found = (
                home._replace(outcome=Outcome.MOVED) if home.outcome is Outcome.AGREES else found
            )
        self._obey(found)

    def _rejoin(self, sketch: Sketch, slack: float) -> None:
        """An earlier run that was held back joins this one if the two share a frame."""
        ledger = self._keeper.ledger
        held = [r for r in ledger.memory.in_order if r.held_back and r.id not in ledger.run]
        for each in held[-MOST_REJOINED:]:
            survey = self._held.setdefault(each, Survey([Placed(each, Rigid())], self._radius))
            found = fit(survey.sketch, sketch, self._radius, slack=slack, search=False)
            if found.outcome is Outcome.AGREES and len(survey.sketch.walls):
                with self._keeper.editing():
                    ledger.run.add(each.id)

    def _obey(self, found: Fit) -> None:
        self._has_tried = True
        if found.outcome is Outcome.APART and (self._has_fitted or self._keeper.ledger.doubt):
            return
        self._has_fitted = found.outcome in (Outcome.AGREES, Outcome.MOVED)
        is_moved = found.outcome is Outcome.MOVED

        def placed(recording: Recording) -> Recording:
            recording = (
                self._keeper.ledger.revised(recording.changed(unlinked)) if is_moved else recording
            )
            misfit = "" if self._has_fitted else MISFITS.get(found.outcome, UNCONFIRMED)
            return replace(recording, motion=found.motion, fit=found.share, held_back=misfit)

        with self._keeper.editing() as ledger:
            if not ledger.open:
                ledger.begin(self._planner.settings)
            ledger.view, ledger.doubt = found.motion.inverse, DOUBTS.get(found.outcome, "")
            ledger.change_run(placed)
