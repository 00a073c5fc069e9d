"""The Python in the docs runs as written, one page at a time."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TRAINS = pytest.mark.skipif(not find_spec("jax"), reason="needs the extra train")


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{n}.md" for n in ("library", "laser", "direction", "controller", "bodies")),
        "docs/cost-layers.md",
        *(pytest.param(f"docs/{n}.md", marks=TRAINS) for n in ("skills", "policies")),
    ],
)
def test_examples_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    exec(code, {})
    printed = capsys.readouterr().out
    assert printed
    for promised in re.findall(r"print\(.*\)  # (.*)", code):
        assert promised in printed
