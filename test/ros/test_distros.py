"""Each Nav2 release's field lists. A slotted object rejects other fields, as a message does."""

import math

import pytest

from ricci_planner_ros.ros import distros

RESULT = {"humble": [], "jazzy": ["error_code", "error_msg"]}
RESULT |= {"kilted": RESULT["jazzy"], "lyrical": [*RESULT["jazzy"], "last_reached_index"]}


def message(*unset, **fields):
    fields |= dict.fromkeys(unset)
    made = type("Message", (), {"__slots__": tuple(fields)})()
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def pose(frame="map"):
    return message("pose", header=message("stamp", frame_id=frame))


@pytest.mark.parametrize("distro", RESULT)
def test_every_release(distro):
    a, b, common = pose(), pose(), ("start", "planner_id", "use_start")
    newest = distro == "lyrical"
    via = {"viapoints": [a]} if newest else {}
    assert distros.goals_of(message(*common, goal=b, **via)) == [a, b][not newest :]
    goals = [a, b] if distro in ("humble", "jazzy") else message("header", goals=[a, b])
    assert distros.goals_of(message(*common, goals=goals)) == [a, b]

    result = message("path", "planning_time", *RESULT[distro])
    distros.set_error(result, 208, "a gap")
    told = getattr(result, "error_code", None), getattr(result, "error_msg", None)
    assert told == ((None, None) if distro == "humble" else (208, "a gap"))

    for fields in (["is_valid", "invalid_pose_indices"], ["response"]):
        reply = message(*fields, *(["success"] if newest else []))
        distros.set_handled(reply)
        assert getattr(reply, "success", "absent") == (True if newest else "absent")

    limit = {"max_lookahead_distance": 2.0} if newest else {}
    assert distros.lookahead_of(message("path", **limit)) == (2.0 if newest else math.inf)


def test_goals_without_a_frame_take_that_of_their_list():
    goals = message(header=message("stamp", frame_id="odom"), goals=[pose(""), pose("map")])
    found = distros.goals_of(message(goals=goals))
    assert [goal.header.frame_id for goal in found] == ["odom", "map"]
