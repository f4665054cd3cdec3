"""Small subgraphs around nodes, by random walks with restart that all advance together."""

from __future__ import annotations

import math
from itertools import combinations
from typing import Iterator, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from ggad_dgl.detectors.baselines.shared.domains import Domain
from ggad_dgl.detectors.baselines.shared.edge_values import are_joined

RESTART, WALKS_AT_ONCE = 0.9, 2**15
NEAR_STEPS, ALL_STEPS = 3, 20  # per node of a subgraph: steps that always restart, and steps before a walk gives up


def random_neighbours(adjacency: sp.csr_matrix, nodes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One neighbour of each node; all must have one."""
    starts = adjacency.indptr[nodes]
    return adjacency.indices[starts + (random.random(len(nodes)) * (adjacency.indptr[nodes + 1] - starts)).astype(int)]


def sample_subgraphs(
    adjacency: sp.csr_matrix, starts: np.ndarray, size: int, random: np.random.Generator
) -> np.ndarray:
    """A row of `size` nodes for each start: the start, then the first others that its walk visits.

    As in CoLA's code, a walk goes beyond the start's neighbours only if it finds too few of them. If it still finds too
    few it repeats them, and a node without neighbours repeats itself.
    """
    found, counts = np.tile(starts, (size, 1)), np.ones(len(starts), int)
    walks = np.flatnonzero(adjacency.indptr[starts + 1] > adjacency.indptr[starts])
    places = starts[walks]
    for step in range(ALL_STEPS * size):
        if not len(walks):
            break
        goes_on = step >= NEAR_STEPS * size and random.random(len(walks)) >= RESTART
        places = random_neighbours(adjacency, np.where(goes_on, places, starts[walks]), random)
        is_new = (found.take(walks, 1) != places).all(0)
        finders = walks[is_new]
        found[counts[finders], finders] = places[is_new]
        counts[finders] += 1
        unfinished = counts[walks] < size
        walks, places = walks[unfinished], places[unfinished]
    short = np.flatnonzero(counts < size)
    found[1:, short] = found[1 + np.arange(size - 1)[:, None] % (counts[short] - 1).clip(min=1), short]
    return np.ascontiguousarray(found.T)


def subgraph_weights(adjacency: sp.csr_matrix, subgraphs: np.ndarray) -> np.ndarray:
    """For each subgraph, its rows and columns of the whole graph's D^-1/2 A D^-1/2 + I."""
    nodes, size = np.ascontiguousarray(subgraphs.T), subgraphs.shape[1]
    scales = (adjacency.indptr[nodes + 1] - adjacency.indptr[nodes]).clip(min=1).astype(np.float32) ** -0.5
    weights = np.ones((len(subgraphs), size, size), np.float32)
    for i, j in combinations(range(size), 2):
        joined = are_joined(adjacency, nodes[i], nodes[j])
        weights[:, i, j] = weights[:, j, i] = joined * scales[i] * scales[j] + (nodes[i] == nodes[j])
    return weights


class Batch(NamedTuple):
    """For each view and start, a subgraph's nodes and its weights."""

    subgraphs: torch.Tensor
    weights: torch.Tensor


def batches(
    domain: Domain, rounds: int, batch_size: int, size: int, random: np.random.Generator, views: int = 1
) -> Iterator[Batch]:
    """A round has every node once as a start, shuffled, in batches of even size. Each view is a walk of its own."""
    nodes, device = len(domain.rows), domain.features.device
    together = max(WALKS_AT_ONCE // nodes, 1)
    for done in range(0, rounds, together):
        starts = np.concatenate([random.permutation(nodes) for _ in range(min(together, rounds - done))])
        subgraphs = sample_subgraphs(domain.adjacency, np.tile(starts, views), size, random)
        arrays = subgraphs, subgraph_weights(domain.adjacency, subgraphs)
        by_view = (torch.from_numpy(array).to(device).unflatten(0, (views, -1)) for array in arrays)
        for one_round in zip(*(tensor.split(nodes, 1) for tensor in by_view)):
            yield from map(Batch, *(part.tensor_split(math.ceil(nodes / batch_size), 1) for part in one_round))
