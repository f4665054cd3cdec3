"""Attention over the neighbours, GADT3's and GAT's: differentiable, with one number per edge in memory."""

from __future__ import annotations

from typing import Any, Callable

import torch

from ggad_dgl.ops.edges import Edges, LoopedEdges


def mutual_attention(queries: torch.Tensor, values: torch.Tensor, edges: Edges) -> torch.Tensor:
    return _MutualAttention.apply(queries, values, edges)


def additive_attention(
    own: torch.Tensor, other: torch.Tensor, values: torch.Tensor, edges: LoopedEdges, mask: Callable
) -> torch.Tensor:
    """sum_j mask(a)_ij values_j, where a_ij is the softmax over j of LeakyReLU(own_i + other_j).

    `mask` scales each number by a factor of its own, as dropout does.
    """
    return _Attention.apply(own, other, values, edges, mask)


class _MutualAttention(torch.autograd.Function):
    """With symmetric logits e and L_i = log sum_j exp e_ij, min(a_ij, a_ji) = exp(e_ij - max(L_i, L_j)).

    Every matrix below is symmetric, so none is transposed, and only the logits are kept for the backward pass.
    """

    @staticmethod
    def forward(ctx: Any, queries: torch.Tensor, values: torch.Tensor, edges: Edges) -> torch.Tensor:
        queries, values = queries.detach().contiguous(), values.detach().contiguous()
        logits = edges.dots(queries, queries)
        peaks = edges.per_row(logits, "max")
        log_sums = peaks + edges.per_row((logits - edges.at_rows(peaks)).exp_(), "sum").log_()
        ctx.edges = edges
        ctx.save_for_backward(queries, values, logits, log_sums)
        larger = edges.at_rows(log_sums).clamp_min_(edges.at_columns(log_sums))
        return edges.weighted_sum(_shares(logits, larger), values)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:  # type: ignore[override]
        edges, (queries, values, logits, log_sums), gradient = ctx.edges, ctx.saved_tensors, gradient.contiguous()
        own, other = edges.at_rows(log_sums), edges.at_columns(log_sums)
        weights = _shares(logits, torch.maximum(own, other))
        by_values = edges.weighted_sum(weights, gradient)
        by_logits = weights.mul_(edges.dots(gradient, values).add_(edges.dots(values, gradient)))
        # A weight's gradient goes to the larger L, and half to each on a tie.
        by_log_sums = -edges.per_row((own - other).sign_().add_(1).mul_(by_logits), "sum") / 2
        by_logits.addcmul_(_shares(logits, own), edges.at_rows(by_log_sums))
        by_logits.addcmul_(_shares(logits, other), edges.at_columns(by_log_sums))
        return edges.weighted_sum(by_logits, queries), by_values, None


def _shares(logits: torch.Tensor, log_sums: torch.Tensor) -> torch.Tensor:
    """exp(logits - log_sums), written over `log_sums`. The floor avoids subnormal numbers, which are slow."""
    return log_sums.neg_().add_(logits).clamp_(-40, 0).exp_()


class _Attention(torch.autograd.Function):
    """The gradient is written out, since autograd's sorts the edges to transpose them."""

    SLOPE = 0.2

    @staticmethod
    def forward(
        ctx: Any, own: torch.Tensor, other: torch.Tensor, values: torch.Tensor, edges: LoopedEdges, mask: Callable
    ) -> torch.Tensor:
        own, other, values = (tensor.detach().contiguous() for tensor in (own, other, values))
        logits = torch.nn.functional.leaky_relu_(edges.at_rows(own).add_(edges.at_columns(other)), _Attention.SLOPE)
        # The floor avoids subnormal numbers, which are slow.
        shares = (logits - edges.at_rows(edges.per_row(logits, "max"))).clamp_(min=-40).exp_()
        shares.div_(edges.at_rows(edges.per_row(shares, "sum")))
        kept = mask(shares)
        result = edges.weighted_sum(kept, values)
        ctx.edges = edges
        ctx.save_for_backward(values, logits, shares, kept, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:  # type: ignore[override]
        edges, (values, logits, shares, kept, result), gradient = ctx.edges, ctx.saved_tensors, gradient.contiguous()
        by_logits = edges.dots(gradient, values).mul_(kept)
        by_logits.addcmul_(shares, edges.at_rows((gradient * result).sum(1)), value=-1)
        by_logits.mul_(logits.sign().clamp_(min=_Attention.SLOPE))
        by_other = edges.per_row(by_logits.index_select(0, edges.reverse), "sum")
        by_values = edges.transposed_sum(kept, gradient)
        return edges.per_row(by_logits, "sum"), by_other, by_values, None, None
