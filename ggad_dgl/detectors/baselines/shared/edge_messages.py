"""The layer of CONSISGAD and SpaceGNN, which puts every edge through a network, and the blocks that it works on."""

from __future__ import annotations

from typing import Iterator, cast

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn

from ggad_dgl.detectors.baselines.shared.parts import BatchNorm, Dropout, glorot

BLOCK_EDGES = 2**15


class Block:
    """Some centre nodes and all their edges. `nodes` lists the centres and their neighbours; the rest index it."""

    def __init__(self, adjacency: sp.csr_matrix, centres: np.ndarray, device: torch.device) -> None:
        edges = adjacency[centres]
        nodes, places = np.unique(np.concatenate([centres, edges.indices]), return_inverse=True)
        owners = np.repeat(np.arange(len(centres)), np.diff(edges.indptr))
        self.nodes, self._centres, self._senders, self._owners = (
            torch.from_numpy(array).long().to(device)
            for array in (nodes, places[: len(centres)], places[len(centres) :], owners)
        )

    def at_centres(self, per_node: torch.Tensor) -> torch.Tensor:
        return per_node.index_select(0, self._centres)

    def at_senders(self, per_node: torch.Tensor) -> torch.Tensor:
        return per_node.index_select(0, self._senders)

    def at_receivers(self, per_centre: torch.Tensor) -> torch.Tensor:
        return per_centre.index_select(0, self._owners)

    def sum(self, per_edge: torch.Tensor) -> torch.Tensor:
        return per_edge.new_zeros(len(self._centres), per_edge.shape[1]).index_add_(0, self._owners, per_edge)


def all_blocks(adjacency: sp.csr_matrix, device: torch.device) -> Iterator[Block]:
    """Every node in order, in blocks that hold about BLOCK_EDGES nodes and edges."""
    nodes = np.arange(adjacency.shape[0])
    cuts = np.flatnonzero(np.diff((adjacency.indptr[:-1] + nodes) // BLOCK_EDGES)) + 1
    return (Block(adjacency, centres, device) for centres in np.split(nodes, cuts))


def perceptron(inputs: int, hidden: int, outputs: int, dropout: float, activated: bool = True) -> nn.Sequential:
    first, second = glorot(inputs, hidden, normal=True), glorot(hidden, outputs, normal=True)
    ending = [nn.ELU(), Dropout(dropout)] if activated else []
    return nn.Sequential(first, nn.ELU(), Dropout(dropout), nn.LayerNorm(hidden), second, *ending)


class EdgeMessages(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        entry, *rest = perceptron(2 * width, hidden, width, dropout)
        self.entry = cast(nn.Linear, entry)
        self.rest = nn.Sequential(*rest, BatchNorm(width))
        self.output = glorot(width, width, normal=True)

    def forward(self, block: Block, values: torch.Tensor, gains: torch.Tensor | None = None) -> torch.Tensor:
        """W sum_j norm(MLP([gain_ij h_j, h_i])) for each centre i. The MLP's first layer is applied per node."""
        for_senders, for_receivers = self.entry.weight.chunk(2, 1)
        sent = block.at_senders(values @ for_senders.T)
        own = block.at_receivers(nn.functional.linear(block.at_centres(values), for_receivers, self.entry.bias))
        return self.output(block.sum(self.rest(own + sent if gains is None else own.addcmul(gains, sent))))
