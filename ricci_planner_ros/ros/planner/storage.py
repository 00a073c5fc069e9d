"""The node's lasting memory: load at start, save now and then, forget on request."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from ...core.errors import InputError
from ...core.geometry import Rigid
from ...core.memory.snapshot import Snapshot
from ...core.shapes import Shape
from ...formats.bag.tf_buffer import is_odometry
from ...formats.learn import learn_file
from ...formats.listing import motion_in_words
from ...formats.memory_backups import MemoryFile, sole_writer
from ...formats.options import ReadOptions
from .context import Context
from .map_input import MAP, MAP_FAILURE
from .settings import SourceSettings
from .sharing import Sharing

UNTRIED = (
    "no scan or map has yet shown where the saved memory lies; if this robot has no laser, set "
    "use_scan to false"
)


class Storage:
    """Loads, saves and forgets the node's memory.

    Its methods run on the worker. Files are written on a thread of their own, because a slow
    card can stall a write for seconds.
    """

    def __init__(self, context: Context, sources: SourceSettings, locks: ExitStack) -> None:
        self._context, self._planner = context, context.planner
        frame = self._planner.frame = context.poses.settings.global_frame
        self._planner.site = sources.site
        node_name = context.node.get_fully_qualified_name()
        self._planner.robot = sources.robot_name or f"{self._planner.robot}{node_name}"
        self._why_not_saved = ""
        if is_odometry(frame):
            self._why_not_saved = f"frame '{frame}' starts somewhere else on every run"
        elif not sources.memory_file:
            self._why_not_saved = "memory_file is not set"
        if self._why_not_saved:
            context.log.warning(f"What is learned ends with this node: {self._why_not_saved}.")
            home = Path(os.environ.get("ROS_HOME", "~/.ros")).expanduser()
            self._file = MemoryFile(home / "ricci_planner" / "memory.ricci")  # for backups only
        else:
            self._file = MemoryFile(Path(sources.memory_file).expanduser())
            locks.enter_context(sole_writer(self._file.path))
            if self._file.load_into(self._planner):
                count = self._planner.sample_count
                context.log.info(f"Loaded {count} samples from {self._file.path}.")
        self._saved_revision: object = self._planner.revision
        if sources.samples_file:
            self._learn_file(sources)
        if sources.fleet_folder and is_odometry(frame):
            raise InputError(f"fleet_folder cannot be used, because {self._why_not_saved}")
        self._sharing = Sharing(context, sources.fleet_folder) if sources.fleet_folder else None
        self._began, self._view = self._planner.keeper.ledger.tick(), Rigid()
        # A robot that has remembered walls has a sensor.
        self._has_sensor = sources.use_scan and any(
            each.robot in (self._planner.robot, "") and {"walls", "clear"} & each.tables.keys()
            for each in self._planner.recordings
        )
        self._saved_at = time.monotonic()
        self._writer = ThreadPoolExecutor(1, "memory")
        self._writing: Future[str] | None = None

    def save_if_due(self) -> None:
        due = time.monotonic() - self._saved_at >= self._context.operation.save_period
        if due and (self._writing is None or self._writing.done()) and self._has_news:
            self._start_saving()

    def save(self) -> str:
        if self._why_not_saved:
            raise InputError(f"nothing is saved, because {self._why_not_saved}")
        return self._start_saving().result()

    def close(self) -> None:
        """Call once the worker has stopped."""
        self._writer.submit(int).result()  # A write that fails now must be tried again below.
        if self._has_news:
            self._start_saving()
        self._writer.shutdown()
        if self._sharing:
            self._sharing.close()

    def forget(self, region: Shape | None) -> str:
        return self._with_backup(lambda: self._planner.forget(region))

    def forget_session(self) -> str:
        self._context.warn("waking", "")
        planner = self._planner

        def change() -> None:
            ours = (each for each in planner.recordings if each.robot == planner.robot)
            planner.drop([each for each in ours if each.began > self._began])

        return self._with_backup(change)

    def drop_recording(self, name: str) -> str:
        self._planner.keeper.collect().named(name)  # A wrong name costs no backup.
        return self._with_backup(lambda: self._planner.drop_recording(name))

    def check(self) -> None:
        """Refuse to plan on a saved memory until the robot's senses have been compared with it."""
        context, ledger = self._context, self._planner.keeper.ledger
        is_trusted = context.recorder.aligner.has_tried or context.recorder.trust.frame_is_fixed
        waits = self._has_sensor and not is_trusted and ledger.known()
        context.suspend("untried", UNTRIED if waits else "")
        context.warn("aside", ledger.doubt and f"The saved memory is set aside: {ledger.doubt}.")
        if ledger.view != self._view:
            self._view = ledger.view
            context.log.info(
                f"The memory now lies {motion_in_words(ledger.view)} from its own frame."
            )

    @property
    def _has_news(self) -> bool:
        return not self._why_not_saved and self._saved_revision != self._planner.revision

    def _with_backup(self, change: Callable[[], object]) -> str:
        while self._context.worker.has_background_work:
            self._context.worker.do_background_step()
        before = self._planner.sample_count
        backup = self._file.back_up(self._planner.memory())
        change()
        with self._context.suspend_on_failure(MAP, MAP_FAILURE):
            self._context.recorder.live_map.reapply()
        if self._has_news:
            self._start_saving().exception()
        return f"{self._planner.sample_count} of {before} samples remain; the backup is {backup}"

    def _start_saving(self) -> "Future[str]":
        self._saved_at, self._saved_revision = time.monotonic(), self._planner.revision
        self._writing = self._writer.submit(self._write, self._planner.memory())
        return self._writing

    def _write(self, memory: Snapshot) -> str:
        path = self._file.path
        try:
            replaced = self._file.save(memory)
        except OSError as error:
            self._saved_revision = None
            problem = f"Could not save {path}: {error.strerror}. The last saved memory is intact."
            self._context.warn("saving", problem)
            raise InputError(problem) from error
        self._context.warn("saving", "")
        if replaced:
            self._context.log.warning(f"{path} held other data, which is now in {replaced}.")
        return f"saved to {path}"

    def _learn_file(self, sources: SourceSettings) -> None:
        planner = self._planner
        options = ReadOptions(
            track=sources.samples_are_track,
            columns=sources.samples_columns,
            source_radius=sources.samples_radius,
            frame=planner.frame,
            datum=sources.samples_datum,
        )
        learned = learn_file(planner, Path(sources.samples_file).expanduser(), options)
        self._context.log.info("; ".join([f"Learned {learned.summary}", *learned.left_out]))
        if learned.may_be_track:
            self._context.log.warning("samples_file looks like a track; set samples_are_track.")
