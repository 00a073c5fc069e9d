"""The parameter reference and the commented file agree with the settings."""

from pathlib import Path

import pytest
import yaml

pytest.importorskip("rclpy")

from ricci_planner_ros.core.schema import describe
from ricci_planner_ros.ros.parameters import written_default
from ricci_planner_ros.ros.reference import SECTIONS, reference

ROOT = Path(__file__).parents[2]


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs" / "parameters.md").read_text(encoding="utf-8") == reference()


def test_the_commented_file_holds_the_defaults():
    defaults = {s.name: written_default(s) for group in SECTIONS for s in describe(group)}
    written = yaml.safe_load((ROOT / "config" / "ricci.yaml").read_bytes())["/**"][
        "ros__parameters"
    ]
    assert written == {name: defaults[name] for name in written}
