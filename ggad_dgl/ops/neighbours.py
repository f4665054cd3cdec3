"""Sums, means and cosines over the neighbours of each node."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from ggad_dgl.graph import row_blocks
from ggad_dgl.ops.attention import mutual_attention
from ggad_dgl.ops.edges import Edges
from ggad_dgl.ops.kernels import Kernel, kernel_maker, linear_map
from ggad_dgl.ops.rows import inverse_lengths, row_dots, unit_rows


class Neighbours:
    """Sums over the neighbours of a symmetric, unweighted adjacency matrix, differentiable in the values.

    Everything is built on one unweighted float32 sum, because DGL has its fast kernel only for that.
    """

    def __init__(self, adjacency: sp.csr_matrix, device: torch.device, use_dgl: bool | None = None) -> None:
        self._kernel_of = kernel_maker(device, use_dgl)
        self._kernel = self._kernel_of(adjacency, device)
        self._adjacency = adjacency
        self.degree = torch.from_numpy(np.diff(adjacency.indptr).astype(np.float32)).to(device)

    def sum(self, values: torch.Tensor) -> torch.Tensor:
        """A @ values."""
        return linear_map(values, self._kernel, self._kernel)

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        """The mean over each node's neighbours; zero where it has none."""
        return self.sum(values) / self.degree.clamp(min=1)[:, None]

    def propagate(self, values: torch.Tensor, loops: bool = True) -> torch.Tensor:
        """D^-1/2 A D^-1/2 @ values, where A has a loop on every node if `loops`."""
        scale = (self.degree + loops).clamp(min=1).rsqrt()[:, None]
        scaled = values * scale
        total = self.sum(scaled)
        return (total.add_(scaled) if loops else total).mul_(scale)

    def mean_cosine(self, values: torch.Tensor) -> torch.Tensor:
        """Each node's mean cosine to its neighbours, as u_i . mean_j u_j; zero where that is undefined."""
        return _CosineSum.apply(values, self._kernel) / self.degree.clamp(min=1)

    def mean_dots(self, values: torch.Tensor) -> torch.Tensor:
        """v_i . mean_j v_j, without gradients. A block of rows at a time, so that the sums are never all in memory."""
        values = values.detach().contiguous()
        dots = [row_dots(values[rows], kernel(values)) for rows, kernel in self._row_kernels]
        return torch.cat(dots) / self.degree.clamp(min=1)

    def mean_cosine_to_strangers(self, values: torch.Tensor, weights: torch.Tensor | None = None) -> torch.Tensor:
        """Each node's mean of weight_j * cosine over the other nodes that it is not joined to.

        That is the sum over all nodes, less the neighbours and the node itself, so it needs no N x N matrix.
        """
        units = unit_rows(values)
        weighted = units if weights is None else units * weights[:, None]
        strangers = weighted.sum(0) - self.sum(weighted) - weighted
        count = len(values) - 1 - self.degree
        return row_dots(units, strangers) * (count > 0) / count.clamp(min=1)

    def cosine_contrast(self, values: torch.Tensor, stranger_weight: float) -> torch.Tensor:
        """The mean over nodes of `mean_cosine` less `stranger_weight` times `mean_cosine_to_strangers`."""
        count = len(values) - 1 - self.degree
        apart = stranger_weight * (count > 0) / count.clamp(min=1) / len(values)
        near = 1 / self.degree.clamp(min=1) / len(values)
        return _CosineContrast.apply(values, near + apart, apart, self._kernel)

    def mutual_attention(self, queries: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """sum_j min(a_ij, a_ji) values_j, where a_ij is the softmax of q_i . q_j over i's neighbours."""
        if not self._adjacency.nnz:
            return values * 0
        return mutual_attention(queries, values, self.edges)

    @cached_property
    def _row_kernels(self) -> list[tuple[slice, Kernel]]:
        blocks = list(row_blocks(len(self.degree), 32))
        if len(blocks) == 1:
            return [(blocks[0], self._kernel)]
        return [(rows, self._kernel_of(_rows_of(self._adjacency, rows), self.degree.device)) for rows in blocks]

    @cached_property
    def edges(self) -> Edges:
        return Edges(self._adjacency, self.degree.device)


class _CosineSum(torch.autograd.Function):
    """u_i . sum_j u_j. Its gradient is written out, since autograd's takes three times the passes over memory."""

    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, kernel: Kernel) -> torch.Tensor:
        inverse = inverse_lengths(values)
        units = (values * inverse).contiguous()
        sums = kernel(units)
        ctx.kernel = kernel
        ctx.save_for_backward(units, sums, inverse)
        return row_dots(units, sums)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:  # type: ignore[override]
        units, sums, inverse = ctx.saved_tensors
        by_units = ctx.kernel(units * gradient[:, None]).addcmul_(sums, gradient[:, None])
        # A change of length does not move a unit vector, so the part along it is taken out.
        return by_units.addcmul_(units, row_dots(units, by_units)[:, None], value=-1).mul_(inverse), None


class _CosineContrast(torch.autograd.Function):
    """sum_i u_i . (near_i sum_{j ~ i} u_j - apart_i sum_{j != i} u_j): a quadratic form, so half of u . gradient."""

    @staticmethod
    def forward(
        ctx: Any, values: torch.Tensor, near: torch.Tensor, apart: torch.Tensor, kernel: Kernel
    ) -> torch.Tensor:
        inverse = inverse_lengths(values.detach())
        units = values.detach() * inverse
        by_units = kernel(units * near[:, None]).addcmul_(kernel(units), near[:, None])
        by_units.addr_(apart, units.sum(0), alpha=-1).sub_(apart @ units).addcmul_(units, apart[:, None], value=2)
        along = row_dots(units, by_units)
        ctx.save_for_backward(by_units.addcmul_(units, along[:, None], value=-1).mul_(inverse))
        return along.sum() / 2

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:  # type: ignore[override]
        return ctx.saved_tensors[0] * gradient, None, None, None


def _rows_of(matrix: sp.csr_matrix, rows: slice) -> sp.csr_matrix:
    """Shares the matrix's arrays, which SciPy's slicing and constructor would copy."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    part, entries = sp.csr_matrix((len(starts) - 1, matrix.shape[1]), dtype=bool), slice(starts[0], starts[-1])
    part.indptr, part.indices, part.data = starts - starts[0], matrix.indices[entries], matrix.data[entries]
    return part
