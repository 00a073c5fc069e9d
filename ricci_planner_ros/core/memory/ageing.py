"""Keep a memory under its cap, by folding each robot's oldest recordings into one."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

from ..geometry import Rigid
from .fold import Placed, fold, maps_of, store_like, walls_of
from .memory import Memory
from .recording import Part, Recording
from .store import Store

HEADROOM = 0.25  # of the cap that folding frees, so that it is seldom needed


def under_cap(memory: Memory, cap: float, spared: Collection[str], like: Store) -> Memory:
    """`cap` is in bytes. The result teaches the same, and is over the cap only if it must be."""
    excess = memory.nbytes - (1 - HEADROOM) * cap
    groups: dict[tuple[object, ...], list[Recording]] = {}
    for each in memory.in_order:
        if excess > 0 and each.id not in spared and each.is_used:
            group = groups.setdefault((each.robot, each.body), [])
            excess -= _size_of([each]) if group else 0
            group.append(each)
    # Sums outgrow lines where the same ground is seldom driven again.
    pairs = ((_folded(group, like), group) for group in groups.values() if len(group) > 1)
    folded = {one.id: one for one, group in pairs if _size_of([one]) < _size_of(group)}
    return memory.union(Memory(folded, memory.forgets)) if folded else memory


def _size_of(recordings: list[Recording]) -> int:
    return Memory({each.id: each for each in recordings}).nbytes


def _folded(group: list[Recording], like: Store) -> Recording:
    """Its id follows from the oldest one's, so that two memories which both fold them agree."""
    first, updated = group[0], max(each.updated for each in group)
    id = first.id if first.holds else hashlib.sha256(first.id.encode()).hexdigest()[:32]
    placed, radius = [Placed(each, each.motion) for each in group], first.body.robot_radius
    fold(store := store_like(like, radius), placed)
    tables = store.export()
    for rows in tables.values():
        rows["learned"] = first.began  # so that a forget which comes late misses none
    tables["walls"] = walls_of(((each.recording.tables, each) for each in placed), radius)
    return replace(
        first,
        id=id,
        name=f"{first.name.partition(' to ')[0]} to {group[-1].name}",
        motion=Rigid(),
        updated=updated,
        revised=updated,
        parts=(Part({name: rows for name, rows in tables.items() if len(rows)}),),
        maps=maps_of(placed),
        mapped=max(each.mapped for each in group),
        holds=first.holds.union(*({each.id, *each.holds} for each in group)) - {id},
    )
