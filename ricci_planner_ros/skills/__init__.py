"""Motions for an arm's tool: geodesics on a manifold that is learned from demonstrations."""

from .settings import SkillSettings
from .skill import Motion, Skill

__all__ = ["Motion", "Skill", "SkillSettings"]
