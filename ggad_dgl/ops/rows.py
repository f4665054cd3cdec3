"""Lengths and products of the rows of dense matrices."""

from __future__ import annotations

import torch

from ggad_dgl.graph import row_blocks


def unit_rows(values: torch.Tensor, in_place: bool = False) -> torch.Tensor:
    """Rows scaled to length one. A zero row stays zero and passes no gradient."""
    return values.mul_(inverse_lengths(values)) if in_place else values * inverse_lengths(values)


def inverse_lengths(values: torch.Tensor) -> torch.Tensor:
    length = torch.linalg.vector_norm(values, dim=1, keepdim=True)
    return (length > 1e-12) / length.clamp(min=1e-12)


def row_dots(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """In blocks, where no gradient is wanted, so that the products stay in the cache."""
    if left.is_cuda or (torch.is_grad_enabled() and (left.requires_grad or right.requires_grad)):
        return (left * right).sum(1)
    return torch.cat([(left[block] * right[block]).sum(1) for block in row_blocks(len(left), 8 * left.shape[1])])
