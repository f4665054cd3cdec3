"""An order of the nodes that follows what they hold, so that a method that samples does not depend on row order."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from ggad_dgl.graph import Graph, row_blocks

HOPS = 3  # how far away a difference can lie and still tell two nodes apart


def content_order(graph: Graph) -> np.ndarray:
    """Row numbers, sorted by a hash of each node's features and surroundings. Only nodes that tie keep row order."""
    width = 1 if sp.issparse(graph.features) else graph.num_features
    keys = np.concatenate([_row_hashes(graph.features[block]) for block in row_blocks(graph.num_nodes, width)])
    for _ in range(HOPS):
        keys = _mixed(keys + _row_sums(_mixed(keys)[graph.adjacency.indices], graph.adjacency))
    return np.argsort(keys, kind="stable")


def _row_hashes(features: np.ndarray | sp.csr_matrix) -> np.ndarray:
    stored = sp.csr_matrix(features, dtype=np.float64)
    return _row_sums(_mixed(stored.data.view(np.uint64) ^ _mixed(stored.indices.astype(np.uint64))), stored)


def _row_sums(per_entry: np.ndarray, matrix: sp.csr_matrix) -> np.ndarray:
    """Sums of integers wrap around without rounding, so the order of their terms is immaterial."""
    return np.diff(np.concatenate([np.zeros(1, np.uint64), per_entry.cumsum()])[matrix.indptr])


def _mixed(keys: np.ndarray) -> np.ndarray:
    """One step of SplitMix64."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
