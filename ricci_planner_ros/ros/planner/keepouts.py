"""Nav2's keep-out masks: the one on the default topic, and those that filter infos name."""

from functools import partial

from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription

from ..messages import LATCHED
from ..scans import topic_names
from .context import Context
from .obstacles import NamedObstacles
from .placing import mask_of
from .settings import SourceSettings

KEEP_OUT = 100  # Nav2 reads lower values of a mask as preferences
KEEPOUT_FILTER = 0  # its type in a CostmapFilterInfo
DEFAULT_TOPIC = "keepout_filter_mask"
INFO_QOS = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class KeepoutInput:
    """Runs on the executor, so planning stops as an info arrives, however busy the worker is."""

    def __init__(
        self, context: Context, sources: SourceSettings, obstacles: NamedObstacles
    ) -> None:
        self._context, self._obstacles = context, obstacles
        self._named: dict[str, set[str]] = {}  # the masks' resolved topics, by their info's topic
        self._default = self._resolved(DEFAULT_TOPIC)
        default = _MaskTopic(context, obstacles, DEFAULT_TOPIC, "the keep-out mask")
        self._masks = {self._default: default}
        context.on_close(self._unsubscribe)
        for topic in topic_names(sources.keepout_info_topics):
            context.subscribe(CostmapFilterInfo, topic, partial(self._take_info, topic), INFO_QOS)

    def _take_info(self, info_topic: str, info: CostmapFilterInfo) -> None:
        if info.type != KEEPOUT_FILTER:
            return
        given, topic = info.filter_mask_topic, self._resolved(info.filter_mask_topic)
        if topic not in self._masks:
            name = f"the keep-out mask on {given or repr(given)}"
            self._masks[topic] = _MaskTopic(self._context, self._obstacles, given, name)
        self._masks[topic].require()
        # A message does not say who sent it, so among several publishers it can replace nothing.
        is_shared = self._context.node.count_publishers(self._resolved(info_topic)) > 1
        kept = self._named.get(info_topic, set()) if is_shared else set()
        self._named[info_topic] = kept | {topic}
        for unnamed in self._masks.keys() - set().union(*self._named.values()):
            self._masks[unnamed].stop_waiting()
            if unnamed != self._default:
                self._masks.pop(unnamed).withdraw()

    def _resolved(self, topic: str) -> str:
        try:
            return self._context.node.resolve_topic_name(topic)
        except RuntimeError:  # It is no topic name, which subscribing to it will report.
            return topic

    def _unsubscribe(self) -> None:
        for mask in self._masks.values():
            mask.unsubscribe()


class _MaskTopic:
    """Keeps the newest mask of one topic placed as the obstacle `name`."""

    def __init__(self, context: Context, obstacles: NamedObstacles, topic: str, name: str) -> None:
        self._context, self._obstacles, self._name = context, obstacles, name
        # The subject is this object's own, so that a mask that is still queued from an earlier
        # subscription to the topic cannot end the wait.
        self._wait = f"waiting for mask {id(self)}"
        self._newest: OccupancyGrid | None = None
        self._subscription: Subscription | None = None
        with context.suspend_on_failure(self._wait, f"{name} cannot be obeyed"):
            self._subscription = context.node.create_subscription(
                OccupancyGrid, topic, self._receive, LATCHED
            )

    def require(self) -> None:
        """Stop planning until a mask has come, unless one already has."""
        if self._subscription and self._newest is None:
            topic = self._subscription.topic_name
            reason = f"a filter info names a keep-out mask on {topic}, but none has come"
            self._context.suspend(self._wait, reason)

    def stop_waiting(self) -> None:
        self._context.suspend(self._wait, "")

    def withdraw(self) -> None:
        self.unsubscribe()
        self._context.post_rule(partial(self._obstacles.remove, self._name), self._name)

    def unsubscribe(self) -> None:
        if self._subscription:
            self._context.node.destroy_subscription(self._subscription)

    def _receive(self, grid: OccupancyGrid) -> None:
        self._newest = grid
        self._context.post_rule(self._place, self._name)

    def _place(self) -> None:
        """On the worker."""
        shape = partial(mask_of, self._context.poses, self._newest, KEEP_OUT)
        self._obstacles.place(self._name, shape)
        self.stop_waiting()
