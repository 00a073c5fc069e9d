"""What happens in a life.

An event takes the life and a generator of its own. It returns a line that says what happened, or
None if it cannot happen now. It must never read the planner, so that a seed gives the same life
whatever the planner answers.
"""

import dataclasses
import math
import tempfile
from pathlib import Path

import numpy as np

from ricci_planner_ros import Disc, Polygon
from ricci_planner_ros.core.geometry import Rigid
from ricci_planner_ros.sim.ground_truth import length, walk
from ricci_planner_ros.sim.localisation import ErrorModel, wandering_error

from .cost_layers import Unreadable, draw_priced
from .driver import TICK, Driver
from .geometry import box, circle, pick, to_polygon
from .life import Way
from .robot import draw_settings
from .things import KEEP_OUTS, Thing, draw_thing
from .world import Station

FORGET_MARGIN = 2  # robot radii round a forgotten region in which nothing more is promised
WATCH = 3.0  # s; long enough for what is in sight to be remembered
WATCH_GONE = 6.0  # s; docs/laser.md says that a wall goes in five


def switch_on(life, rng):
    life.give_map()
    logs = learn_logs(life, rng) if rng.random() < 0.2 else None
    return logs or drive(life, rng)


def drive(life, rng):
    poses, station = life.driver.choose_route(rng, rng.integers(2, 5))
    if len(poses) == 1:
        return None
    reported = life.driver.drive(poses, station)
    # A drive may end where it began, so the way to ask for is only its later part.
    first = rng.integers(len(poses) // 2)
    life.way = Way(poses[first:], reported[first:], life.driver)
    return f"drives {length(poses[:, :2]):.1f} m, to room {station.room}"


def learn_logs(life, rng):
    """Many laps of every ring, with no scans: busy routes on both sides of each wall."""
    # The ground under a footprint takes far longer to learn than a disc's.
    laps = pick(rng, [3, 15, 40, 60] if life.body.corners is None else [1, 3])
    rough = rng.random() < 0.5
    model, learned = ErrorModel(pose_error=life.robot.pose_error), 0
    for room in range(life.world.layout.rooms):
        sense = pick(rng, [1, -1])
        sides = [Station(room, step * sense % 4, sense) for step in range(4)]
        moves = [m for side in sides for m in life.world.moves_from(side) if m.kind == "ring"]
        if len(moves) < 4 or not all(life.is_clear(move.poses) for move in moves):
            continue
        lap = np.vstack([move.poses[1:] for move in moves])
        true = np.tile(lap[::2], (laps, 1))
        error = wandering_error(true[:, :2], model, rng, rough)
        life.history.errors.append(np.column_stack([true[:, :2], np.hypot(*error.T)]))
        life.history.tracks.append(lap)
        life.planner.add_track(true[:, :2] + error, yaw=true[:, 2])
        learned += 1
    return f"learns logs of {laps} laps in {learned} rooms" if learned else None


def thing_comes(life, rng):
    """Ahead of the robot, on the way just driven, or on any route."""
    thing = draw_thing(rng, _on_a_route(life, rng))
    if not life.add_thing(thing):
        return None
    return f"{thing.name} comes to {_place(thing.corners)}{_perhaps_watch(life, rng, WATCH)}"


def passer_by(life, rng):
    """A thing stands just ahead and leaves, and the robot then drives over the place."""
    poses, station = life.driver.choose_route(rng, 2)
    thing = draw_thing(rng, pick(rng, poses[: len(poses) // 2 + 1]))
    if not (life.robot.sensors and life.add_thing(thing)):
        return None
    life.driver.wait(WATCH)
    life.remove_thing(thing)
    life.way = Way(poses, life.driver.drive(poses, station), life.driver)
    return f"{thing.name} stands at {_place(thing.corners)} and goes, and the robot drives on"


def door_shuts(life, rng):
    """The nearest that is open, or any."""
    standing = [thing.corners for thing in life.things]
    doorways = [way for way in life.world.doorways if not any(way is c for c in standing)]
    if not doorways:
        return None
    nearest = min(doorways, key=lambda way: math.dist(way[0], life.driver.pose[:2]))
    if not life.add_thing(door := Thing("a door", pick(rng, [nearest, pick(rng, doorways)]))):
        return None
    return f"a door shuts at {_place(door.corners)}{_perhaps_watch(life, rng, WATCH)}"


def thing_goes(life, rng):
    if not life.things:
        return None
    life.remove_thing(thing := pick(rng, life.things))
    return f"{thing.name} goes from {_place(thing.corners)}{_perhaps_watch(life, rng, WATCH_GONE)}"


def keep_out_set(life, rng):
    """A name that is in use moves its keep-out."""
    name = pick(rng, ["wet paint", "loading bay", "stairwell"])
    life.keep_outs[name] = keep_out = pick(rng, KEEP_OUTS)(rng, _on_a_route(life, rng))
    life.planner.set_obstacle(name, keep_out.shape)
    return f"keep-out '{name}', a {type(keep_out.shape).__name__}, at {_place(keep_out.corners)}"


def keep_out_lifted(life, rng):
    if not life.keep_outs:
        return None
    name = pick(rng, sorted(life.keep_outs))
    del life.keep_outs[name]
    life.planner.remove_obstacle(name)
    return f"keep-out '{name}' is lifted"


def cost_layer_set(life, rng):
    name = pick(rng, ["gravel", "puddle"])
    life.cost_layers[name] = priced = draw_priced(rng, _on_a_route(life, rng))
    life.planner.set_cost_layer(name, priced.layer)
    return f"cost layer '{name}' of {priced.factor:g} at {_place(priced.corners)}"


def cost_layer_removed(life, rng):
    if not life.cost_layers:
        return None
    del life.cost_layers[name := pick(rng, sorted(life.cost_layers))]
    life.planner.remove_cost_layer(name)
    return f"cost layer '{name}' is removed"


def cost_layer_fails(life, rng):
    """Only until the next event."""
    life.has_faulty_layer = True
    life.planner.set_cost_layer("faulty", Unreadable())
    return "a cost layer fails"


def mend_cost_layer(life):
    if life.has_faulty_layer:
        life.has_faulty_layer = False
        life.planner.remove_cost_layer("faulty")


def restart(life, rng):
    """Half the time the robot is carried elsewhere while it is off, perhaps past a wall.

    A robot that has walls in its memory may find that it lies in another frame.
    """
    station = pick(rng, [life.driver.station, _free_station(life, rng)])
    life.driver.recorder.interrupt()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.ricci"
        life.planner.save(path)
        planner = life.planner_class.load(path, **life.keywords)
    has_new_origin = rng.random() < 0.5 and life.remembers_walls
    if has_new_origin:
        _move_memory(
            planner, Rigid(np.exp(2j * np.pi * rng.random()), complex(*rng.uniform(-7, 7, 2)))
        )
    for name, keep_out in life.keep_outs.items():
        planner.set_obstacle(name, keep_out.shape)
    for name, priced in life.cost_layers.items():
        planner.set_cost_layer(name, priced.layer)
    life.history.hits_dropped_at = life.time
    life.time += 60
    life.driver = Driver(life, planner, station, rng)
    life.give_map()
    life.history.origin_moved |= has_new_origin
    if life.history.origin_moved:  # The saved memory keeps its frame, so every start needs a scan.
        life.driver.wait(0.5)
    return f"restarts in room {station.room}{', with a new origin' if has_new_origin else ''}"


def bad_day(life, rng):
    """A recording whose track goes straight through the walls is learned, and dropped."""
    name = f"bad day {rng.integers(2**32)}"
    track = walk([life.world.anywhere(rng)[:2] for _ in range(4)], life.body.radius / 4)
    life.driver.recorder.interrupt()
    life.planner.begin_recording(name)
    life.planner.add_track(track)
    life.planner.refresh()
    life.planner.drop_recording(name)
    return f"learns {length(track):.1f} m through the walls, and drops it"


def merge(life, rng):
    other = Driver(life, life.new_planner(), _free_station(life, rng), rng)
    poses, station = other.choose_route(rng, 3)
    other.drive(poses, station)
    other.recorder.interrupt()
    for ours, theirs in [(life, other), (other, life), (life, other)][: pick(rng, [1, 3])]:
        ours.planner.merge(theirs.planner)
    return f"merges a robot that drove {length(poses[:, :2]):.1f} m, to room {station.room}"


def forget(life, rng):
    centre, size = _on_a_route(life, rng)[:2], rng.uniform(0.3, 1.5)
    square = box(*centre - size, *centre + size)
    region, corners = pick(
        rng,
        [
            (Disc(tuple(centre), size), circle(centre, size)),
            (Polygon(square), square),
            (None, box(*centre - 1e3, *centre + 1e3)),
        ],
    )
    life.driver.recorder.interrupt()
    life.planner.forget(region)
    margin = life.body.reach + FORGET_MARGIN * life.body.radius
    if life.way and to_polygon(corners, life.way.reported).min() < margin:
        life.way = None
    for thing in life.things:
        thing.forget(corners, FORGET_MARGIN * life.body.radius + life.misplacement(centre))
    if region is None:
        life.give_map()
        life.history.forgotten_strikes = len(life.history.strikes)
        return "forgets everything"
    return f"forgets {size:.1f} m round {_place(corners)}"


def correction(life, rng):
    """The localiser drifts during a drive and jumps back. It may then send the right poses."""
    driver, turn = life.driver, rng.uniform(0, math.tau)
    poses, station = driver.choose_route(rng, 3)
    if length(poses[:, :2]) < 10 * life.body.radius:
        return None
    drift = life.body.radius * rng.uniform(3, 5) * np.array([math.cos(turn), math.sin(turn)])
    stamps = life.time + life.clock_offset + TICK * np.arange(1, len(poses) + 1)
    reported = driver.drive(poses, station, drift)
    life.history.hits_dropped_at, life.way = life.time, None
    for thing in life.things:  # A jump takes back all that was learned lately.
        thing.sightings.clear()
    driver.drift = np.zeros(2)
    driver.wait(0.5)
    said = f"drifts {np.hypot(*drift):.1f} m and jumps back"
    if rng.random() < 0.5:
        return said
    corrected = reported.copy()
    corrected[:, :2] -= np.outer(np.arange(1, len(poses) + 1) / len(poses), drift)
    driver.recorder.add_trajectory(stamps, corrected)
    life.way = Way(poses, corrected, driver, was_corrected=True)
    return f"{said}, with a corrected trajectory"


def clock_steps(life, rng):
    step = pick(rng, [-3600.0, -5.0, 120.0, 1.7e9])
    life.clock_offset += step
    life.history.clock_steps.append((life.time, step))
    life.driver.wait(0.5)
    return f"the clock steps by {step:g} s"


def settings_change(life, rng):
    life.settings = draw_settings(rng, life.body)
    life.planner.configure(**life.settings)
    return f"settings change to {settings_in_force(life)}"


# Each event, and its odds.
EVENTS = [
    (drive, 4),
    (learn_logs, 2),
    (thing_comes, 3),
    (passer_by, 3),
    (door_shuts, 3),
    (thing_goes, 3),
    (keep_out_set, 3),
    (keep_out_lifted, 2),
    (cost_layer_set, 2),
    (cost_layer_removed, 1),
    (cost_layer_fails, 0.3),
    (restart, 3),
    (merge, 1),
    (bad_day, 1),
    (forget, 1),
    (correction, 1),
    (clock_steps, 1),
    (settings_change, 1),
]


def settings_in_force(life):
    given = [f"{name}={value:g}" for name, value in life.settings.items() if value]
    return ", ".join(given) or "the defaults"


def _move_memory(planner, motion):
    """As if the earlier runs had had another origin, so that the truth can keep its frame."""
    saved = planner.memory(layers=False)
    memory = saved.memory.replacing(
        dataclasses.replace(each, motion=each.motion.then(motion)) for each in planner.recordings
    )
    forgets = {id: f._replace(motion=f.motion.then(motion)) for id, f in memory.forgets.items()}
    planner.restore(dataclasses.replace(saved, memory=dataclasses.replace(memory, forgets=forgets)))


def _on_a_route(life, rng):
    """A pose ahead of the robot, on the way just driven, or on any move."""
    world = life.world
    routes = [
        move.poses
        for station in (life.driver.station, pick(rng, world.stations))
        for move in world.moves_from(station)
        if move.kind in ("ring", "door")
    ]
    routes.append(life.way.true if life.way else [world.anywhere(rng)])
    return pick(rng, pick(rng, routes))


def _free_station(life, rng):
    world = life.world
    free = [station for station in world.stations if life.is_clear(world.pose_of(station))]
    return pick(rng, free or [life.driver.station])


def _perhaps_watch(life, rng, seconds):
    if rng.random() < 0.3:
        return ""
    life.driver.wait(seconds)
    return f", and the robot stands for {seconds:g} s"


def _place(corners):
    return "({:.2f}, {:.2f})".format(*corners.mean(axis=0))
