"""Turn a true map into a Gazebo world with the robot in it."""

from importlib.resources import files
from xml.etree import ElementTree

import numpy as np

from ..control.kinematics import Pose
from ..core.body_settings import BodySettings
from ..core.errors import InputError
from ..core.geometry import to_xy
from .bodies import ROBOTS
from .body_truth import body_gaps
from .ground_truth import TrueMap
from .worlds import Box

WORLD_NAME = "ricci"
ROBOT_RADIUS = ROBOTS["round"]["robot_radius"]
WALL_HEIGHT = 0.6  # m
MAX_BOXES = 20_000
SYSTEMS = """
<plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
<plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
<plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
<plugin filename="gz-sim-contact-system" name="gz::sim::systems::Contact"/>
<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
  <render_engine>ogre2</render_engine>
</plugin>"""
SCENERY = """
<light type="directional" name="sun"><direction>-0.4 0.2 -0.9</direction></light>
<model name="floor"><static>true</static><link name="floor">
  <collision name="floor"><geometry><plane><normal>0 0 1</normal></plane></geometry></collision>
</link></model>"""


def solid_boxes(world: TrueMap) -> list[Box]:
    """Rectangles that cover exactly the solid cells, and a rim around the picture."""
    solid = np.pad(~world.free.cells, 1, constant_values=True)
    uncovered, boxes = solid.copy(), []
    left, bottom = np.subtract(world.free.origin, world.resolution)
    for row in range(len(solid)):
        while uncovered[row].any():
            first = int(uncovered[row].argmax())
            end = first + int(np.append(uncovered[row, first:], False).argmin())
            top = row + 1
            while top < len(solid) and solid[top, first:end].all():
                top += 1
            uncovered[row:top, first:end] = False
            edges = np.array([first, row, end, top]) * world.resolution
            boxes.append(tuple((edges + np.array([left, bottom, left, bottom])).tolist()))
            if len(boxes) > MAX_BOXES:
                raise InputError(f"the walls take over {MAX_BOXES:,} boxes; use a coarser map")
    return boxes


def box_model(name: str, boxes: list[Box]) -> ElementTree.Element:
    model = ElementTree.Element("model", name=name)
    ElementTree.SubElement(model, "static").text = "true"
    link = ElementTree.SubElement(model, "link", name="boxes")
    for index, (left, bottom, right, top) in enumerate(boxes):
        centre = f"{(left + right) / 2:.4f} {(bottom + top) / 2:.4f} {WALL_HEIGHT / 2:g} 0 0 0"
        size = f"{right - left:.4f} {top - bottom:.4f} {WALL_HEIGHT:g}"
        shape = f"<pose>{centre}</pose><geometry><box><size>{size}</size></box></geometry>"
        grey = "<material><diffuse>0.7 0.7 0.7 1</diffuse></material>"
        link.append(ElementTree.fromstring(f'<collision name="c{index}">{shape}</collision>'))
        link.append(ElementTree.fromstring(f'<visual name="v{index}">{shape}{grey}</visual>'))
    return model


def robot_model(name: str) -> ElementTree.Element:
    """Its own chassis, with the sensors that all share."""
    model, sensors = (
        ElementTree.fromstring((files(__package__) / "models" / f"{part}.sdf").read_text())[0]
        for part in (name, "sensors")
    )
    model[0].extend(sensors[0])
    model.extend(sensors[1:])
    return model


def world_sdf(world: TrueMap, start: Pose, speed: float = 1.0, robot: str = "round") -> str:
    """The text of a world that refers to no other file. `speed` caps its real-time factor."""
    body = BodySettings(**ROBOTS[robot])
    if (
        not np.isfinite(start).all()
        or body_gaps(world, to_xy(body.shape.outline()[:-1]), start)[0] < 0
    ):
        size = body.footprint or f"{body.robot_radius} m in radius"
        raise InputError(f"the robot, {size}, does not fit at ({start[0]:g}, {start[1]:g})")
    physics = (
        '<physics name="quick" type="ignored"><max_step_size>0.005</max_step_size>'
        f"<real_time_factor>{speed:g}</real_time_factor></physics>"
    )
    scene = ElementTree.fromstring(
        f'<world name="{WORLD_NAME}">{physics}{SYSTEMS}{SCENERY}</world>'
    )
    model = robot_model(robot)
    model.insert(
        0, ElementTree.fromstring("<pose>{:.4f} {:.4f} 0 0 0 {:.4f}</pose>".format(*start))
    )
    scene.extend([model, box_model("walls", solid_boxes(world))])
    return to_text(scene)


def to_text(element: ElementTree.Element) -> str:
    """A whole SDF document, with each collision and visual on one line."""
    document = ElementTree.Element("sdf", version="1.8")
    document.append(element)
    ElementTree.indent(document)
    for shape in document.iterfind(".//link/*[geometry]"):
        for part in shape.iter():
            part.text = (part.text or "").strip()
            part.tail = part.tail if part is shape else None
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(document, "unicode")}\n'
