"""Quasi-potential reinforcement learning, after Hossain and Roy. Nothing here is certified."""

from .collecting import collect, learn_in
from .policy import Policy, StateUnknown
from .settings import PolicySettings

__all__ = ["Policy", "PolicySettings", "StateUnknown", "collect", "learn_in"]
