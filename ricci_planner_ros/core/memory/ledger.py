"""A planner's memory, which of its recordings are in use, and where each one lies."""

import math
import secrets
import socket
import time
from collections.abc import Callable
from dataclasses import replace

from ..body_settings import BodySettings
from ..errors import InputError
from ..geometry import Rigid
from .fold import Placed
from .known_map import Map, with_map
from .memory import Memory
from .recording import Part, Recording

FIRST_DATE = 1e9  # s since 1970; a lower stamp counts from a boot, or is simulated
NO_MOTION = 1e-6  # m, and rad over a kilometre: what rounding leaves of a motion undone


class Ledger:
    """The *run* is the recordings whose own frame is the planner's: those that a `Recorder` has
    made, or else the open one alone. The others lie where `view` puts them."""

    def __init__(self) -> None:
        self.memory, self.robot = Memory(), socket.gethostname()
        self.view = Rigid()  # from the memory's frame into the planner's
        self.doubt = ""  # why all but the run is set aside, if it is
        self.run: set[str] = set()
        self.has_recorder = False
        self.file_name = ""  # of the file that is being learned
        self.must_confirm = False  # whether the robot has a sensor, and a frame that may be new
        self._open, self._latest = "", 0.0

    def tick(self, stamp: float = math.nan) -> float:
        """The memory's clock. It follows the date, but what is learned now is always newer than
        all that is known, whatever a robot's clock says."""
        date = min(stamp, time.time()) if stamp > FIRST_DATE else time.time()
        self._latest = max(date, math.nextafter(self._latest, math.inf))
        return self._latest

    def take(self, memory: Memory) -> None:
        self.memory, self._latest = memory, max(self._latest, memory.latest)

    @property
    def open(self) -> Recording | None:
        return self.memory.recordings.get(self._open)

    @property
    def is_between_lessons(self) -> bool:
        """Whether the next lesson will be a recording's first."""
        return self.open is None or self.open.updated == self.open.began

    def begin(self, body: BodySettings, name: str = "", id: str = "") -> Recording:
        self.end()
        id, now = id or secrets.token_hex(16), time.time()
        if self.file_name and not name:  # The file goes on in another recording.
            name = self.file_name = f"{self.file_name}+"
        name = name or f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(now))}-{id[:4]}"
        began = self._latest = math.nextafter(self._latest, math.inf)
        recording = Recording(
            id, name, self.robot, now, BodySettings(**body.body),
            motion=self.view.inverse, began=began, updated=began,
        )  # fmt: skip
        if sibling := next((each for each in self.memory.in_order if each.id in self.run), None):
            recording = replace(recording, fit=sibling.fit, held_back=sibling.held_back)
        self._open, self.memory = id, self.memory.replacing([recording])
        self.run.add(id)
        return recording

    def end(self) -> None:
        if (last := self.open) and last.is_empty:
            kept = {id: each for id, each in self.memory.recordings.items() if each is not last}
            self.memory = replace(self.memory, recordings=kept)
        self._open, self.run = "", self.run if self.has_recorder else set()

    def end_run(self) -> None:
        """The memory is taken as it is, until a `Recorder` next fits it."""
        self.view, self.doubt, self.has_recorder = Rigid(), "", False
        self.end()

    def settle_ended_runs(self) -> None:
        """No jump can reach their chapters any more."""
        others = {id: each for id, each in self.memory.recordings.items() if id not in self.run}
        if any(part.chapter for each in others.values() for part in each.parts):
            self.memory = self.memory.replacing(Memory(others).settled().recordings.values())

    def rename(self, id: str, new: str) -> None:
        """Give a recording of the run another id."""
        every = (replace(r, id=new) if r.id == id else r for r in self.memory.recordings.values())
        self.memory = replace(self.memory, recordings={each.id: each for each in every})
        self.run.add(new)

    def prepare(self, body: BodySettings, stamp: float) -> float:
        """Something is about to be learned. Returns its time on the memory's clock."""
        is_first = self.is_between_lessons
        recording, now = self.open or self.begin(body), self.tick(stamp)
        if is_first:  # It dates the recording.
            date = stamp if stamp > FIRST_DATE else recording.time
            updated = self.tick(stamp)
            recording = replace(recording, time=date, began=now, updated=updated)
            self.memory, now = self.memory.replacing([recording]), updated
        return now

    def add(self, part: Part) -> None:
        if recording := self.open:
            recording = recording.with_parts(*recording.parts, part)
            self.memory = self.memory.replacing([replace(recording, updated=self._latest)])

    def add_map(self, new: Map, replacing: Map | None) -> None:
        """To the open recording. Days that had the same map share one copy of it."""
        every = (old for each in self.memory.recordings.values() for old in each.maps)
        new = next((old for old in every if old.same_as(new)), new)

        def with_new(recording: Recording) -> Recording:
            if recording.id == self._open:
                maps = with_map(recording.maps, new, replacing)
                return replace(recording, maps=maps, mapped=self._latest, updated=self._latest)
            maps = tuple(
                old for old in recording.maps if not (replacing and old.same_as(replacing))
            )
            return replace(recording, maps=maps)

        self.change_run(with_new)

    def change_run(self, change: Callable[[Recording], Recording]) -> None:
        ours = (each for each in self.memory.recordings.values() if each.id in self.run)
        if changed := [new for old in ours if (new := change(old)) is not old]:
            self.memory = self.memory.replacing(changed)

    def revised(self, recording: Recording) -> Recording:
        """Dated so that it replaces every earlier copy."""
        now = self.tick()
        return replace(recording, updated=now, revised=now)

    def placed(self, recording: Recording) -> Placed:
        motion = recording.motion.then(self.view)
        is_none = max(abs(motion.shift), 1000 * abs(motion.turn - 1)) < NO_MOTION
        return Placed(recording, Rigid() if is_none or recording.id in self.run else motion)

    def shown(self) -> list[Placed]:
        """What the layers are a fold of."""
        return [
            self.placed(each)
            for each in self.memory.in_order
            if each.id in self.run or not (self.doubt or each.held_back)
        ]

    def placed_run(self) -> list[Placed]:
        return [self.placed(each) for each in self.memory.in_order if each.id in self.run]

    def known(self) -> list[Placed]:
        """What the run has to fit, in the memory's frame."""
        others = (each for each in self.memory.in_order if each.id not in self.run)
        return [Placed(each, each.motion) for each in others if each.is_used]

    def named(self, name: str) -> Recording:
        """By its name, or else by the first eight or more characters of its id."""
        every = self.memory.in_order
        found = [each for each in every if each.name == name]
        found = found or [each for each in every if len(name) >= 8 and each.id.startswith(name)]
        if not found:
            latest = ", ".join(repr(each.name) for each in every[-5:]) or "none"
            raise InputError(f"there is no recording named {name!r}; the latest are: {latest}")
        if len(found) > 1:
            ids = ", ".join(f"{each.id[:8]} (by {each.robot})" for each in found)
            raise InputError(f"several recordings are named {name!r}; give one of the ids {ids}")
        return found[0]
