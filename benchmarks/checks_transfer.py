"""Outside checks of the baselines that adapt to a target.

GADT3 publishes no code for its versions of them, so each reference is the official code's result on the pair made
here, with class weights. The pair has one feature space, which is the case that this code was written for.
"""

from __future__ import annotations

import numpy as np
import torch

from ggad_dgl import Graph, LabelledGraph, load_dataset
from ggad_dgl.detectors.baselines.shared.transfer import scaled_features
from ggad_dgl.detectors.registry import detector_class
from ggad_dgl.harness.metrics import evaluate

MILD, STRONG = 0.25, 1.0


def halves_of_amazon(shift: float) -> tuple[LabelledGraph, LabelledGraph]:
    """The even rows, and the odd rows with `shift` times each scaled column added to the next."""
    data = load_dataset("amazon")
    scaled = scaled_features(data.graph, torch.device("cpu")).numpy()

    def half(rows: slice, shift: float) -> LabelledGraph:
        features = scaled[rows] + shift * np.roll(scaled[rows], 1, axis=1)
        return LabelledGraph(Graph(data.graph.adjacency[rows, rows], features), data.labels[rows])

    return half(slice(0, None, 2), 0), half(slice(1, None, 2), shift)


def mean_auroc(method: str, shift: float, seeds: int) -> float:
    (source, target), kind = halves_of_amazon(shift), detector_class(method)
    granted = [source] * kind.adapts_with_sources
    scores = (kind(seed=seed, device="cpu").fit(source).score(target, sources=granted) for seed in range(seeds))
    return float(np.mean([evaluate(score, target.labels)["auroc"] for score in scores]))
