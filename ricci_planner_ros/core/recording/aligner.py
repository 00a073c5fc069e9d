"""Trust what was learned before a run only once the robot's own senses agree with it."""

import math
from dataclasses import replace

from ..alignment.fit import Fit, Outcome, fit
from ..alignment.sketch import Sketch
from ..geometry import Rigid
from ..memory.fitting import FITS, MISFITS, UNCONFIRMED, Survey, unlinked
from ..memory.fold import Placed
from ..memory.known_map import Map
from ..memory.recording import Recording
from ..planner import Planner
from ..scan import Scan
from ..trust import TrustSettings
from .sightings import SPACING, AfterJump, Sightings, sketch_of
from .trajectory import LEVER

# In robot radii of progress, to which each scan that is kept, and each map, adds SPACING:
LONGEST_WAIT = 50.0  # between two tries
SETTLED_AFTER = 500.0  # after which a fit that holds is tried no more

GROWTH = 1.3  # of the progress from one try to the next, so that tries stay few
RECENT_SCANS = 6  # about 15 robot radii of driving, in which a localiser's error changes little
SAME_SHARE = 0.05  # between two fits that are as good as each other
SIGMAS = 2.0  # of the localiser's stated error, by which a fit may be off and still agree
MOST_REJOINED = 5  # of the latest recordings that are held back, which a run is compared with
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
        self._scans = Sightings(planner.settings)
        self._after_jump: AfterJump | None = None
        self._spans_run = True  # whether the scans kept are in the frame of all the run
        self._map: Map | None = None
        self._has_scans = self._map_speaks = False
        self._is_fixed = False  # whether the frame is known to be the same on every run
        self._is_final = False  # whether the localiser works on the memory's own map
        self._progress = self._due = 0.0  # robot radii, like the progress at the next try
        self._has_fitted = self._has_tried = False
        self._left_home = False  # whether the memory was moved after it had fitted where it lay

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
                ledger.has_recorder = False
                if not ledger.is_between_lessons:
                    self._keeper.end_recording()
                ledger.run = {ledger.open.id} if ledger.open else set()
                ledger.change_run(lambda each: replace(each, fit=math.nan, held_back=""))
            ledger.has_recorder, self._run = True, ledger.run
            ledger.doubt = ledger.doubt if ledger.known() else ""
        self._known = self._keeper.survey_of(known) if (known := ledger.known()) else None
        self._has_fitted, self._has_tried, self._map = False, self._known is None, None
        self._map_speaks = self._is_final = self._left_home = False
        self.start_over()
        if ledger.open and ledger.open.maps:
            self.see_map(ledger.open.maps[-1])

    def start_over(self) -> None:
        """The poses of the scans so far cannot be relied on."""
        self._scans, self._progress, self._due = Sightings(self._planner.settings), 0.0, 0.0
        self._after_jump, self._spans_run = None, True

    def note_jump(self, time: float) -> None:
        if self._left_home and self._is_needed():  # It followed a drift that is now given up.
            self._obey(self._at(Rigid()))
        self.start_over()
        if self._has_tried:  # Else the first try is still to come, and need not wait.
            self._after_jump, self._spans_run = AfterJump(self._planner, time), False

    def has_new_origin(self, scan: Scan) -> bool:
        """Whether the scans since a jump show that a new run must begin."""
        jump = self._after_jump
        return bool(jump and jump.is_open and jump.has_new_origin(scan))

    def see_scan(self, scan: Scan, stddev: float, trust: TrustSettings) -> None:
        if self._after_jump and self._after_jump.is_open:
            return
        self._after_jump, self._has_scans = None, True
        self._is_fixed = trust.frame_is_fixed or self._planner.datum is not None
        self._keeper.ledger.must_confirm = not self._is_fixed
        if not self._is_needed():
            return
        self._progress += SPACING * self._scans.add(scan)
        if self._progress >= self._due and not self._map_speaks:
            self._try(self._scans.sketch(), SIGMAS * min(stddev, trust.max_pose_stddev))

    def see_map(self, new: Map) -> None:
        """Call before it is learned."""
        is_first, self._map, self._progress = self._map is None, new, self._progress + SPACING
        if not (self._is_needed() and self._known and (is_first or self._progress >= self._due)):
            return
        maps = (old for each, at in self._known.placed if at == Rigid() for old in each.maps)
        if any(map(new.same_as, maps)):
            self._obey(self._at(Rigid()))
            self._is_final = True
        elif sketch := sketch_of(new, self._radius):
            self._map_speaks = True
            self._try(sketch, 0.0)

    def see_track(self, metres: float) -> None:
        """The robot has driven this much further."""
        if self._has_scans or self._map or not self._is_needed():
            return
        self._progress += metres / self._radius
        if self._known and self._progress >= max(self._due, LONGEST_WAIT):
            self._due, ledger = 2 * self._progress, self._keeper.collect()
            run, guess = ledger.placed_run(), ledger.view.inverse
            if offset := self._known.offset_of(Survey(run, self._radius), guess):
                self._obey(Fit(Outcome.MOVED, guess.then(Rigid(1, offset)), math.nan))

    def _is_needed(self) -> bool:
        ledger = self._keeper.ledger
        if ledger.run is not self._run or self._is_final:
            return False
        if self._known is None and (known := ledger.known()):  # A merge may bring the first.
            self._known, self._has_fitted, self._due = self._keeper.survey_of(known), False, 0.0
        is_settled = self._has_fitted and self._progress > SETTLED_AFTER
        return self._known is not None and not is_settled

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
        found = self._fit(self._known.sketch, sketch, slack)
        if (
            found.outcome is not Outcome.AGREES
            and not self._map_speaks
            and len(self._scans) > RECENT_SCANS
        ):
            # A localiser that settles without a jump leaves scans of two beliefs.
            recent = self._fit(self._known.sketch, self._scans.sketch(RECENT_SCANS), slack, False)
            if recent.outcome in FITS and found.outcome is not Outcome.MOVED:
                found = recent
                self._scans.keep(RECENT_SCANS)
                self._spans_run = False
        if found.outcome is Outcome.APART and self._is_fixed and not ledger.doubt:
            found = found._replace(outcome=Outcome.AGREES)
        self._obey(found)

    def _fit(self, known: Sketch, sketch: Sketch, slack: float, search: bool = True) -> Fit:
        guess, radius = self._keeper.ledger.view.inverse, self._radius
        if len(known.walls) and not len(sketch.walls):  # Floor lies on any floor.
            return Fit(Outcome.APART, guess, math.nan)
        found = self._in_place(known, sketch, guess, slack) or fit(
            known, sketch, radius, guess, slack, search
        )
        if found.outcome is Outcome.MOVED and self._scans.place is not None:
            # No memory is moved to follow an error that the localiser owns to.
            error, place = found.motion.then(guess.inverse), self._scans.place
            if (
                max(abs(error.of_points(place) - place), LEVER * radius * abs(error.turn - 1))
                < slack
            ):
                return Fit(Outcome.AGREES, guess, found.share)
        if found.outcome is not Outcome.AGREES and guess != Rigid():
            # An earlier fit may only have followed the localiser's error of the moment.
            home = fit(known, sketch, radius, Rigid(), slack, search=False)
            if home.outcome is Outcome.AGREES and not home.share < found.share - SAME_SHARE:
                return home._replace(outcome=Outcome.MOVED)
        return found

    def _in_place(self, known: Sketch, sketch: Sketch, guess: Rigid, slack: float) -> Fit | None:
        """In an open hall, people can outweigh the few walls in sight, and yet refute nothing."""
        if not len(known.walls):
            return None
        cleared, found = sketch.without_clutter(self._radius), Fit(Outcome.APART, guess, math.nan)
        if len(cleared.walls):
            found = fit(known, cleared, self._radius, guess, slack, search=False)
        is_clear = found.outcome is Outcome.AGREES and found.share >= 1 - SAME_SHARE
        is_steady = self._has_fitted and self._spans_run and guess == Rigid()
        return found if is_clear or (is_steady and found.outcome is Outcome.APART) else None

    def _rejoin(self, sketch: Sketch, slack: float) -> None:
        """An earlier run that was held back joins this one if the two share a frame."""
        ledger = self._keeper.ledger
        held = [
            r
            for r in ledger.memory.in_order
            if r.held_back and r.robot == ledger.robot and r.id not in ledger.run
        ]
        for each in held[-MOST_REJOINED:]:
            survey = self._held.setdefault(each, Survey([Placed(each, Rigid())], self._radius))
            found = fit(survey.sketch, sketch, self._radius, slack=slack, search=False)
            if found.outcome is Outcome.AGREES and len(survey.sketch.walls):
                with self._keeper.editing():
                    ledger.run.add(each.id)

    def _obey(self, found: Fit) -> None:
        was_tried, self._has_tried = self._has_tried, True
        was_judged = self._has_fitted or (self._keeper.ledger.doubt and was_tried)
        if found.outcome is Outcome.APART and was_judged:
            return
        is_moved = found.outcome is Outcome.MOVED
        has_new_frame = is_moved and self._has_fitted and not self._spans_run
        if is_moved:
            was_home = self._has_fitted and self._keeper.ledger.view == Rigid()
            self._left_home = found.motion != Rigid() and (self._left_home or was_home)
        self._has_fitted = found.outcome in FITS
        self._spans_run |= self._has_fitted

        def placed(recording: Recording) -> Recording:
            recording = (
                self._keeper.ledger.revised(recording.changed(unlinked)) if is_moved else recording
            )
            misfit = "" if self._has_fitted else MISFITS.get(found.outcome, UNCONFIRMED)
            return replace(recording, motion=found.motion, fit=found.share, held_back=misfit)

        with self._keeper.editing() as ledger:
            if has_new_frame:  # What the run has learned so far stays where it had fitted.
                self._keeper.end_recording()
                ledger.run.clear()
            if not ledger.open:
                ledger.begin(self._planner.settings)
            ledger.view, ledger.doubt = found.motion.inverse, DOUBTS.get(found.outcome, "")
            ledger.change_run(placed)
