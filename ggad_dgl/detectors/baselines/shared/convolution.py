"""Graph convolutions."""

from __future__ import annotations

from typing import Protocol

import torch
from torch import nn

from ggad_dgl.detectors.baselines.shared.parts import PReLU, glorot
from ggad_dgl.ops import Neighbours


class Propagates(Protocol):
    def propagate(self, values: torch.Tensor) -> torch.Tensor:
        """S @ values, with S the normalised adjacency with loops."""


class Convolution(nn.Module):
    """S X W + b (Kipf and Welling, 2017), starting from Glorot's weights or from those of Kipf's torch code."""

    def __init__(self, inputs: int, outputs: int, by_glorot: bool = True) -> None:
        super().__init__()
        bound = (6 / (inputs + outputs)) ** 0.5 if by_glorot else outputs**-0.5
        self.weight = nn.Parameter(torch.empty(inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs) if by_glorot else torch.empty(outputs).uniform_(-bound, bound))

    def forward(self, values: torch.Tensor, neighbours: Propagates) -> torch.Tensor:
        """S is applied on the narrower side of W."""
        if self.weight.shape[0] <= self.weight.shape[1]:
            return torch.addmm(self.bias, neighbours.propagate(values), self.weight)
        return neighbours.propagate(values @ self.weight) + self.bias


class SubgraphConvolution(nn.Module):
    """The encoder of CoLA and SL-GAD. Its inputs are rows of X W, which a caller may compute once for all nodes."""

    def __init__(self, columns: int, width: int) -> None:
        super().__init__()
        self.layer, self.activation = Convolution(columns, width), PReLU()

    def alone(self, projected: torch.Tensor) -> torch.Tensor:
        return self.activation(projected + self.layer.bias)

    def anonymised(self, others: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """Every node of each subgraph, from `others`: its nodes after the first, whose features are hidden."""
        return self.activation(torch.baddbmm(self.layer.bias, weights[:, :, 1:], others))


def with_neighbours(values: torch.Tensor, neighbours: Neighbours) -> torch.Tensor:
    """(I + D^-1/2 A D^-1/2) @ values: S-GAD and AnomalyGFM add the loops after normalising."""
    return values + neighbours.propagate(values, loops=False)


class PReLUEncoder(nn.Module):
    """The two graph convolutions of S-GAD and AnomalyGFM."""

    def __init__(self, dimensions: int, width: int) -> None:
        super().__init__()
        self.first = nn.Sequential(glorot(dimensions, width), PReLU())
        self.second = nn.Sequential(glorot(width, width), PReLU())

    def forward(self, spread: torch.Tensor, neighbours: Neighbours) -> torch.Tensor:
        """`spread` is the features after `with_neighbours`, which depends on no weight."""
        return self.second(with_neighbours(self.first(spread), neighbours))
