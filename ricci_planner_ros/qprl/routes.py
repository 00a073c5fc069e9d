"""What Φ and d must reconstruct: the costs of the cheapest chains of logged steps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import cKDTree

from ..core.arrays import best_per_group
from ..core.errors import InputError
from .transitions import Transitions

MOST_NODES = 40_000
FINEST = 0.05  # usual steps between nodes
RECURRING = 8  # times that the usual state must occur, for the states to count as discrete
TABLE = 8_000_000  # costs between nodes and goals, each way
BORROWED = 16  # steps that a continuous state takes from its neighbours
GOAL_NODES = 4  # any of which counts as a continuous goal
UNREACHABLE = 1.5  # times the costliest route
STRAYS = 100_000
BLUR = 0.6  # of the distance from which steps are borrowed
ROUGH = 2.0  # by which a search in many dimensions may miss the nearest neighbour


class Routes(NamedTuple):
    nodes: np.ndarray  # states
    starts: np.ndarray  # the node of each transition's state
    ends: np.ndarray  # and of its next state
    goals: np.ndarray  # some of the nodes
    to_goals: np.ndarray  # (nodes, goals) costs, none over `cap`
    from_goals: np.ndarray
    potentials: np.ndarray  # of each node
    cap: float
    is_discrete: bool  # whether the same states recur, as on a grid


class Strays(NamedTuple):
    """States a few steps from the log."""

    states: np.ndarray
    origins: np.ndarray  # the node that each set out from
    nodes: np.ndarray  # the nearest to each
    away: np.ndarray  # usual steps by which each lies off the data
    blur: np.ndarray  # along each axis, the distance below which routes are mere noise


class _Steps(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    costs: np.ndarray


def routes_of(log: Transitions, drop: float, rng: np.random.Generator) -> Routes:
    """Routes go round any step that changes Φ by more than `drop`, where there is a way round."""
    pace = log.pace  # Nearness is measured in usual steps.
    log = replace(log, states=log.states / pace, next_states=log.next_states / pace)
    states = np.vstack([log.states, log.next_states])
    nodes, is_discrete = _nodes(states)
    tree = cKDTree(nodes)
    starts, ends = _nearest(tree, states, 1).reshape(2, -1)
    steps = _likely(log, starts, ends) if is_discrete else _borrowed(log, tree, starts, rng)
    graph = _graph(steps, len(nodes))
    labels = connected_components(graph, connection="strong")[1]
    main = labels == np.bincount(labels).argmax()
    goals = rng.permutation(len(nodes))[: min(TABLE // len(nodes), 600)]
    sets = _nearest(tree, nodes[goals], 1 if is_discrete else GOAL_NODES).reshape(len(goals), -1)
    there, back = _costs(graph, sets)
    if not there[there < np.inf].any():
        raise InputError("the transitions do not chain into routes; log more, and longer, runs")
    cap = UNREACHABLE * float(there[there < np.inf].max())

    # Half the difference between the two ways is the potential that leaves Ψ most symmetric.
    potentials = np.zeros(len(nodes))
    if main[goals].any():
        inner = np.ix_(main, main[goals])
        own = (back[inner] - there[inner]).mean(axis=1) / 2
        near = _nearest(
            cKDTree(nodes[main]), nodes, 1 if is_discrete else min(BORROWED, main.sum())
        )
        potentials = own[near].reshape(len(nodes), -1).mean(axis=1)
    falls = np.abs(potentials[steps.ends] - potentials[steps.starts]) > drop
    if (falls := falls & main[steps.starts] & main[steps.ends]).any():
        there, back = _costs(
            _graph(steps._replace(costs=steps.costs + cap * falls), len(nodes)), sets
        )
        cap = max(cap, UNREACHABLE * float(there[there < cap].max()))
    return Routes(
        nodes * pace,
        starts,
        ends,
        goals,
        there.clip(max=cap),
        back.clip(max=cap),
        potentials,
        cap,
        is_discrete,
    )


def strays_of(log: Transitions, routes: Routes, rng: np.random.Generator) -> Strays:
    nodes, moves = routes.nodes / log.pace, (log.next_states - log.states) / log.pace
    origins = rng.integers(len(nodes), size=STRAYS)
    states = nodes[origins] + rng.choice(moves, STRAYS) * rng.uniform(0, 3, (STRAYS, 1))
    tree = cKDTree(nodes)
    gaps = tree.query(nodes[:: len(nodes) // 2000 + 1], [2, min(BORROWED, len(nodes))])[0]
    nearest = _nearest(tree, states, 1)
    away = np.linalg.norm(states - nodes[nearest], axis=1) - 1.5 * np.percentile(gaps[:, 0], 90)
    blur = 0.0 if routes.is_discrete else BLUR * np.median(gaps[:, 1]) / np.sqrt(tree.m)
    return Strays(states * log.pace, origins, nearest, away, blur * log.pace)


def _nodes(states: np.ndarray) -> tuple[np.ndarray, bool]:
    """The distinct states if they recur; else one from each cell of a lattice."""
    mix = np.random.default_rng(0).normal(size=states.shape[1])

    def one_a_cell(pitch: float) -> np.ndarray:
        # A sum, since a matrix product may round equal rows differently.
        return np.unique(((states / pitch).round() * mix).sum(axis=1), return_index=True)[1]

    if len(rows := one_a_cell(1e-5)) <= min(len(states) / RECURRING, MOST_NODES):
        return states[rows], True
    pitch = FINEST
    while len(rows) > MOST_NODES:
        rows, pitch = one_a_cell(pitch), pitch * 1.2
    return states[rows], False


def _nearest(tree: cKDTree, states: np.ndarray, count: int) -> np.ndarray:
    return tree.query(states, count, eps=ROUGH if tree.m > 5 else 0)[1]


def _likely(log: Transitions, starts: np.ndarray, ends: np.ndarray) -> _Steps:
    """An outcome that an action gives only by chance costs as many tries as it takes."""
    _, action = np.unique(np.column_stack([starts, log.actions]), axis=0, return_inverse=True)
    action = action.ravel()
    _, first, outcome, count = np.unique(action * (ends.max() + 1) + ends, True, True, True)
    costs = np.bincount(outcome, log.costs) * np.bincount(action)[action[first]] / count**2
    return _Steps(starts[first], ends[first], costs)


def _borrowed(
    log: Transitions, tree: cKDTree, nodes: np.ndarray, rng: np.random.Generator
) -> _Steps:
    """No state recurs, so each makes the moves that were logged near it."""
    lenders = best_per_group(nodes, rng.random(len(nodes)))  # Else all would be of one run.
    rows = lenders[_nearest(cKDTree(log.states[lenders]), tree.data, BORROWED).ravel()]
    starts, moves = np.arange(tree.n).repeat(BORROWED), (log.next_states - log.states)[rows]
    ends = _nearest(tree, tree.data[starts] + moves, 1)
    made = tree.data[ends] - tree.data[starts]
    length, miss = np.linalg.norm(moves, axis=1), np.linalg.norm(made - moves, axis=1)
    # What is gained by landing on a node must be paid for, or routes would drift for free.
    costs = log.costs[rows] * (1 + (miss / (length + 1e-9)) ** 2)
    return _Steps(starts, ends, costs)


def _graph(steps: _Steps, count: int) -> csr_matrix:
    rows = best_per_group(steps.starts.astype(np.int64) * count + steps.ends, steps.costs)
    ends = steps.starts[rows], steps.ends[rows]
    return csr_matrix((steps.costs[rows] + 1e-9, ends), shape=(count, count))


def _costs(graph: csr_matrix, sets: np.ndarray) -> list[np.ndarray]:
    """(nodes, sets) tables: to each set, and from it."""
    return [
        np.column_stack([dijkstra(way, indices=s, min_only=True).astype(np.float32) for s in sets])
        for way in (graph.T.tocsr(), graph)
    ]
