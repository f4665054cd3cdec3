"""One value for each stored edge of a symmetric CSR matrix, in the matrix's order."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
import torch

from ggad_dgl.graph import row_blocks
from ggad_dgl.ops import to_numpy


def edge_rows(adjacency: sp.csr_matrix) -> np.ndarray:
    return np.repeat(np.arange(adjacency.shape[0]), np.diff(adjacency.indptr))


def edge_lengths(adjacency: sp.csr_matrix, features: torch.Tensor) -> np.ndarray:
    """The Euclidean distance between the ends. Subtracting keeps it the same both ways, and zero for equal rows."""
    ends = torch.from_numpy(np.stack([edge_rows(adjacency), adjacency.indices])).to(features.device)
    lengths = np.empty(adjacency.nnz)
    for block in row_blocks(adjacency.nnz, features.shape[1]):
        heads, tails = (features.index_select(0, end) for end in ends[:, block])
        lengths[block] = to_numpy(heads.sub_(tails).norm(dim=1))
    return lengths


def with_edges(adjacency: sp.csr_matrix, kept: np.ndarray) -> sp.csr_matrix:
    result = sp.csr_matrix((kept, adjacency.indices, adjacency.indptr), adjacency.shape, copy=True)
    result.eliminate_zeros()
    return result


def are_joined(adjacency: sp.csr_matrix, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
    return np.asarray(adjacency[heads, tails]).ravel() if len(heads) else np.zeros(0, bool)
