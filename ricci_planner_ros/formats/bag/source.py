"""Choose where in a bag the robot's poses and scans come from, or ask the user."""

import re
import shlex
from dataclasses import dataclass, field, replace
from itertools import takewhile

from ...core.errors import InputError
from ...sensors.poses import BASE_FRAMES, is_body, not_the_body
from ..options import ReadOptions
from .reader import POSE_TYPES, TF_TYPES, Bag, edge_of, frame_of, transform_of
from .tf_buffer import Edge, Transform, ancestors, find_chain, is_odometry

SETTLING_TIME = 10.0  # s of tf read once the robot is placed, for the frames that come late
# These poses are wishes and guesses, not places where the robot has stood.
NOT_VISITED = re.compile("goal|initial|target|setpoint|waypoint|carrot|lookahead|dock|cmd|clicked")


class NoPoses(InputError):
    """Nothing in a bag places the robot in the global frame."""


@dataclass
class Tree:
    """The frames on one tf topic and its static twin."""

    topic: str = ""
    parents: dict[str, str] = field(default_factory=dict)
    static: dict[Edge, Transform] = field(default_factory=dict)

    def base(self, options: ReadOptions) -> str:
        names = (options.robot_base_frame,) if options.robot_base_frame else BASE_FRAMES
        return next((name for name in names if name in self.parents), names[0])


@dataclass(frozen=True)
class Source:
    """A pose topic counts as one more edge, from its own frame to the topic's name."""

    topic: str
    frame: str
    chain: list[Edge]  # from `frame` down to the robot
    tree: Tree
    base: str  # the robot's frame in `tree`
    child: str = ""  # the frame whose pose a topic gives, if that is not the robot's own

    @property
    def clock(self) -> Edge:
        """The edge that moves with the robot; each of its stamps gives a pose."""
        moving = [edge for edge in self.chain if edge not in self.tree.static]
        to_the_body = list(takewhile(lambda edge: edge[0] not in BASE_FRAMES, moving))
        return (to_the_body or moving)[-1]

    @property
    def drifts(self) -> bool:
        """Whether its frame is odometry's, or is fixed to that."""
        fixed = (child for parent, child in self.chain if (parent, child) in self.tree.static)
        return any(map(is_odometry, [self.frame, *fixed]))

    def mounting(self, laser: str) -> tuple[list[Edge], list[Edge]] | None:
        """The chains from their nearest common frame to the base and to a sensor."""
        parents = self.tree.parents
        for top in ancestors(parents, self.base):
            if (down := find_chain(parents, top, laser)) is not None:
                return find_chain(parents, top, self.base) or [], down
        return None


def choose_source(bag: Bag, options: ReadOptions, frame: str) -> Source:
    """`frame` is the global frame, or "" if neither the user nor the memory has named one."""
    tf_topics = [topic for topic in bag.topics(*TF_TYPES) if not topic.endswith("_static")]
    statics = [topic.removesuffix("_static") for topic in bag.topics(*TF_TYPES)]
    trees = [read_tree(bag, topic, options, frame or "map") for topic in sorted(set(statics))]
    pose_topics = bag.topics(*POSE_TYPES)
    offers = [
        *(offer for tree in trees for offer in _tf_offers(tree, options)),
        *(offer for topic in pose_topics for offer in _topic_offers(bag, topic, trees, options)),
    ]
    if not (offers or tf_topics or options.topic):
        held = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(bag.types.items()))
        raise NoPoses(f"the bag has no tf and no pose topic; it holds {held or 'no messages'}")
    if options.topic:
        return _named_source(offers, options, frame)
    visited = [offer for offer in offers if not NOT_VISITED.search(offer.topic.lower())]
    fitting = [offer for offer in visited if offer.frame == (frame or "map")]
    # Nav2 itself takes the robot's pose from tf.
    best = [offer for offer in fitting if offer.topic in tf_topics] or fitting
    if len(best) == 1 and _is_the_base(best[0], options):
        return best[0]
    if best:
        raise InputError(f"several sources could give the robot's pose; {_menu(best, options)}")
    raise NoPoses(
        f"nothing in the bag places the robot in frame {frame or 'map'!r}; "
        f"{_menu(visited, options)}"
    )


def _is_the_base(source: Source, options: ReadOptions) -> bool:
    return source.topic != source.tree.topic or source.base == source.tree.base(options)


def _named_source(offers: list[Source], options: ReadOptions, frame: str) -> Source:
    named = [
        offer
        for offer in offers
        if same_topic(offer.topic, options.topic) and _is_the_base(offer, options)
    ]
    if not named:
        raise InputError(f"the robot's poses are not on {options.topic}; {_menu(offers, options)}")
    for offer in named:
        if offer.frame == (frame or "map"):
            return offer
    highest = named[-1]
    if not highest.frame and options.frame:
        return replace(highest, frame=options.frame)
    if not highest.frame:
        raise InputError(f"{highest.topic} names no frame; say which it is in with --frame")
    if frame:
        raise InputError(
            f"{highest.topic} is in frame {highest.frame!r}, and no transform in the bag leads "
            f"from there to {frame!r}"
        )
    return highest


def same_topic(one: str, other: str) -> bool:
    return one.lstrip("/") == other.strip().lstrip("/")


def only_topic(bag: Bag, types: tuple[str, ...], name: str, what: str) -> str:
    """The one of these types, or the one that the user named."""
    topics = bag.topics(*types)
    if len(chosen := [t for t in topics if not name or same_topic(t, name)]) != 1:
        raise InputError(f"choose {what}, from {', '.join(topics) or 'none in this bag'}")
    return chosen[0]


def read_tree(bag: Bag, topic: str, options: ReadOptions, frame: str) -> Tree:
    tree = Tree(topic)
    for _, _, message in bag.messages([topic + "_static"]):
        for stamped in message.transforms:
            parent, child = edge_of(stamped)
            tree.parents[child] = parent
            tree.static[parent, child] = transform_of(stamped)
    placed_at = None
    for _, received, message in bag.messages([topic]):
        for parent, child in map(edge_of, message.transforms):
            tree.parents[child] = parent
            tree.static.pop((parent, child), None)
        if placed_at is None and frame in ancestors(tree.parents, tree.base(options)):
            placed_at = received
        if placed_at is not None and received > placed_at + SETTLING_TIME:
            break
    return tree


def _tf_offers(tree: Tree, options: ReadOptions) -> list[Source]:
    """The base in each frame that it moves in. With no known base, each frame that moves."""
    base = tree.base(options)
    moving = [child for child, parent in tree.parents.items() if (parent, child) not in tree.static]
    bases = [base] if base in tree.parents else [f for f in moving if not is_odometry(f)]
    return [
        Source(tree.topic, top, chain, tree, base)
        for base in bases
        for top in ancestors(tree.parents, base)
        if (chain := find_chain(tree.parents, top, base)) and set(chain) - set(tree.static)
    ]


def _topic_offers(bag: Bag, topic: str, trees: list[Tree], options: ReadOptions) -> list[Source]:
    """The topic in its own frame, then in each frame that tf puts above that."""
    message = bag.first(topic)
    own = frame_of(message)
    in_namespace = [tree for tree in trees if topic.startswith(tree.topic.removesuffix("tf"))]
    tree = max(in_namespace, key=lambda tree: len(tree.topic), default=Tree())
    child = getattr(message, "child_frame_id", "").lstrip("/")
    is_own = is_body(child, options.robot_base_frame)
    base, child = (child or tree.base(options), "") if is_own else (tree.base(options), child)
    return [
        Source(
            topic,
            top,
            [*(find_chain(tree.parents, top, own) or []), (own, topic)],
            tree,
            base,
            child,
        )
        for top in ancestors(tree.parents, own)
    ]


def _menu(offers: list[Source], options: ReadOptions) -> str:
    choices = []
    for offer in {(offer.topic, offer.base): offer for offer in offers}.values():
        words = ["--topic", offer.topic, "--frame", offer.frame or "NAME"]
        if not _is_the_base(offer, options):
            words += ["--robot-base-frame", offer.base]
        caveat = " (odometry, which drifts)" if is_odometry(offer.frame) else ""
        choices.append(shlex.join(words) + (caveat if offer.frame else " (it names no frame)"))
    return "choose " + " or ".join(choices) if choices else "it records no moving robot"


def check_child(source: Source) -> None:
    if source.child and source.mounting(source.child) is None:
        raise not_the_body(source.child)


def choose_sensor_topics(bag: Bag, source: Source, options: ReadOptions) -> list[str]:
    """The lasers' and the clouds'. Several lasers may be one laser, raw and filtered."""
    lasers, clouds = bag.topics("LaserScan"), bag.topics("PointCloud2")
    if options.scan_topic or len(lasers) > 1:
        lasers = _named_topics(lasers, options.scan_topic, "lasers with --scan-topic")
    if options.cloud_topic:
        return lasers + _named_topics(clouds, options.cloud_topic, "clouds with --cloud-topic")
    return lasers + [
        topic for topic in clouds if _is_on_the_robot(frame_of(bag.first(topic)), source)
    ]


def _is_on_the_robot(frame: str, source: Source) -> bool:
    chains = source.mounting(frame)
    return (
        chains is not None
        and source.clock not in chains[0]
        and not any(is_odometry(parent) for parent, _ in chains[0])
    )


def _named_topics(available: list[str], names: str, how: str) -> list[str]:
    if names.lower() == "none":
        return []
    wanted = names.split(",")
    chosen = [topic for topic in available if any(same_topic(topic, name) for name in wanted)]
    if len(chosen) != len(wanted):
        raise InputError(f"choose the {how}, from {', '.join([*available, 'none'])}")
    return chosen
