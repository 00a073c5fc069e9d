"""Let launch arguments overrule a parameter file."""

import tempfile
from collections.abc import Collection
from pathlib import Path

import yaml


def without(file: Path, names: Collection[str]) -> Path:
    """A copy of a parameter file that sets none of `names`.

    ROS lets a section for one node beat anything given for all nodes, as launch arguments are.
    The file is edited as a tree of text, since PyYAML and ROS read some numbers differently.
    """
    try:
        root = yaml.compose(file.read_bytes())
    except (OSError, yaml.YAMLError) as error:  # launch_ros would only warn.
        raise RuntimeError(f"ricci_params_file {str(file)!r} cannot be read: {error}") from error
    has_content = _prune(root, names)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False, encoding="utf-8") as copy:
        # ROS refuses a file, or a section, that is empty.
        copy.write(yaml.serialize(root) if has_content else "/**: {ros__parameters: {_: 0}}\n")
    return Path(copy.name)


def _prune(node: yaml.Node | None, names: Collection[str]) -> bool:
    """Returns whether anything is left."""
    if not isinstance(node, yaml.MappingNode):
        return node is not None
    node.value = [
        (key, item) for key, item in node.value if key.value not in names and _prune(item, names)
    ]
    return bool(node.value)
