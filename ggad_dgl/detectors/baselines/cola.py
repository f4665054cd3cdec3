"""CoLA (Liu et al., TNNLS 2021): a node is anomalous if it fits the subgraph around it no better than another's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar, Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ggad_dgl.detectors.base import Explanation
from ggad_dgl.detectors.baselines.shared.convolution import Convolution
from ggad_dgl.detectors.baselines.shared.domains import Domain
from ggad_dgl.detectors.baselines.shared.parts import PReLU
from ggad_dgl.detectors.baselines.shared.subgraphs import sample_subgraphs, subgraph_weights
from ggad_dgl.detectors.baselines.shared.unsupervised import UnsupervisedDetector
from ggad_dgl.detectors.neural import Loss
from ggad_dgl.detectors.settings import setting
from ggad_dgl.ops import to_numpy

WALKS_AT_ONCE = 2**15
SCORING_BATCH = 2**11  # small enough to stay in the processor's cache


class Network(nn.Module):
    def __init__(self, columns: int, width: int) -> None:
        super().__init__()
        self.layer, self.activation = Convolution(columns, width), PReLU()
        self.bilinear = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, width, width))[0])
        self.offset = nn.Parameter(torch.zeros(()))

    def queries(self, projected: torch.Tensor) -> torch.Tensor:
        """A node's side of the bilinear discriminator, from its own row of X W."""
        return self.activation(projected + self.layer.bias) @ self.bilinear

    def logits(self, queries: torch.Tensor, others: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """How well each node fits its own subgraph (row 0), and that of the node before it (row 1).

        `others` is X W for a subgraph's nodes after the first, whose features are hidden: it is anonymised.
        """
        contexts = self.activation(torch.baddbmm(self.layer.bias, weights[:, :, 1:], others)).mean(1)
        return torch.stack([(queries * contexts).sum(1), (queries * contexts.roll(1, 0)).sum(1)]) + self.offset


@dataclass(eq=False)
class CoLA(UnsupervisedDetector):
    """The score is the mean over `steps` rounds of a node's fit to another's subgraph, less that to its own."""

    epochs: int = setting(100, low=0)
    learning_rate: float = setting(1e-3, low=0)
    width: int = setting(64, low=1, high=8192)
    batch_size: int = setting(300, low=2)
    subgraph_size: int = setting(4, low=2, high=64)
    steps: int = setting(256, low=1, scoring_only=True)

    normalises_rows: ClassVar[bool] = True

    def _network_for(self, columns: int) -> Network:
        return Network(columns, self.width)

    def _batches(
        self, domain: Domain, rounds: int, size: int, random: np.random.Generator
    ) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Subgraphs and their weights. A round has every node once as a start, shuffled, in batches of even size."""
        nodes = len(domain.rows)
        together = max(WALKS_AT_ONCE // nodes, 1)
        for done in range(0, rounds, together):
            starts = np.concatenate([random.permutation(nodes) for _ in range(min(together, rounds - done))])
            subgraphs = sample_subgraphs(domain.adjacency, starts, self.subgraph_size, random)
            arrays = subgraphs, subgraph_weights(domain.adjacency, subgraphs)
            for one_round in zip(*(torch.from_numpy(array).to(self.torch_device).split(nodes) for array in arrays)):
                yield from zip(*(part.tensor_split(math.ceil(nodes / size)) for part in one_round))

    def _losses(self, domain: Domain, random: np.random.Generator) -> list[Loss]:
        batches = self._batches(domain, self.epochs, self.batch_size, random)

        def loss() -> torch.Tensor:
            subgraphs, weights = next(batches)
            projected = functional.embedding(subgraphs, domain.features) @ self.network.layer.weight
            own, other = self.network.logits(self.network.queries(projected[:, 0]), projected[:, 1:], weights)
            return functional.softplus(torch.cat([-own, other])).mean()  # the binary cross-entropy

        return [loss] * math.ceil(len(domain.rows) / self.batch_size)

    def _scores(self, domain: Domain, random: np.random.Generator) -> Explanation:
        projected = domain.features @ self.network.layer.weight
        queries, fits = self.network.queries(projected), projected.new_zeros(2, len(projected))
        for subgraphs, weights in self._batches(domain, self.steps, SCORING_BATCH, random):
            starts, others = subgraphs[:, 0], functional.embedding(subgraphs[:, 1:], projected)
            fits[:, starts] += self.network.logits(queries.index_select(0, starts), others, weights).sigmoid()
        own, other = to_numpy(fits) / self.steps
        return Explanation(other - own)
