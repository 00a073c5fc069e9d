"""Every way of saving demonstrations gives the same poses, or a question."""

import numpy as np
import pytest

from ricci_planner_ros import InputError
from ricci_planner_ros.formats.demonstrations import DemonstrationOptions, read_demonstrations
from ricci_planner_ros.sim.arm import round_an_object

SHOWN = np.array(round_an_object(2))
POSES, W_FIRST, IN_CM = SHOWN[0], [0, 1, 2, 6, 3, 4, 5], np.repeat([100, 1], [3, 4])
ROS = [f"pose.position.{a}" for a in "xyz"] + [f"pose.orientation.{a}" for a in "xyzw"]


def read(path, **options):
    return read_demonstrations([path], DemonstrationOptions(**options)).runs


def table(folder, header, values, separator=","):
    np.savetxt(folder / "demo.csv", values, "%.9f", separator, header=header, comments="")
    return folder / "demo.csv"


@pytest.mark.parametrize(
    ("header", "values", "options"),
    [
        ("x,y,z,qx,qy,qz,qw", POSES, {}),
        ("Pouring\n\nX (cm),Y (cm),Z (cm),QW,QX,QY,QZ", POSES[:, W_FIRST] * IN_CM, {}),
        ("z,y,x,qx,qy,qz,qw", POSES[:, [2, 1, 0, 3, 4, 5, 6]] * IN_CM, {"unit": "cm"}),
        ("time," + ",".join(ROS), np.column_stack([np.arange(200), POSES]), {}),
        ("", POSES[:, W_FIRST], {"quaternion_order": "wxyz"}),
        ("a,b,c,d,e,f,g", POSES, {"columns": "a,b,c,4,5,6,7", "quaternion_order": "xyzw"}),
    ],
)
def test_tables(tmp_path, header, values, options):
    np.testing.assert_allclose(read(table(tmp_path, header, values), **options), [POSES], atol=1e-8)


@pytest.mark.parametrize(
    ("header", "values", "options", "words"),
    [
        ("", POSES, {}, "--quaternion-order"),
        ("x,y,z,qx,qy,qz,qw", POSES * IN_CM, {}, "--unit"),
        ("x (m),y (m),z (m)", POSES[:, :3], {"unit": "cm"}, "another unit"),
        ("x,y,z,q0,q1,q2,q3", POSES, {}, "--columns"),
        ("x,y", POSES[:, :2], {}, "--columns"),
        ("x,y,z", POSES[:, :3], {"columns": "x,y,y"}, "twice"),
        ("x,y,z", POSES[:, :3], {"topic": "/tool"}, "for bags"),
    ],
)
def test_what_is_not_stated_is_asked(tmp_path, header, values, options, words):
    with pytest.raises(InputError, match=words):
        read(table(tmp_path, header, values), **options)


def test_several_in_one_file(tmp_path):
    rows = np.column_stack([np.arange(400), np.repeat([7, 3], 200), np.vstack(SHOWN)[:, :3]])
    found = read(table(tmp_path, "id;Demo No;x;y;z", rows, ";"))
    np.testing.assert_allclose(found, SHOWN[..., :3], atol=1e-8)
    np.save(tmp_path / "stack.npy", SHOWN[..., W_FIRST] * IN_CM)
    found = read(tmp_path / "stack.npy", unit="cm", quaternion_order="wxyz")
    np.testing.assert_allclose(found, SHOWN)


def test_a_bags_topic_and_its_tf_agree(tmp_path):
    pytest.importorskip("rosbags")
    from recording import Recording

    bag = Recording(tmp_path)
    bag.tf(1.0, "flange", "tool", 0.0, 0.0, 0.1, topic="/tf_static")
    for time, (x, y, z, *turn) in zip(1 + np.arange(200) / 50, POSES, strict=True):
        bag.tf(time, "base", "flange", x, y, z + 0.1, turn)
        bag.pose("/tool", time, "base", x, y, turn, z=z)
    path = bag.write()
    for options in {}, {"tool_frame": "tool"}:
        found = read_demonstrations([path], DemonstrationOptions(**options))
        assert found.frame == "base"
        np.testing.assert_allclose(found.runs, [POSES], atol=1e-6)
    with pytest.raises(InputError, match="base, flange, tool"):
        read(path, tool_frame="hand")
    with pytest.raises(InputError, match="not in 'world'"):
        read(path, frame="world")
