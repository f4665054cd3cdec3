"""Each unsupervised baseline, fitted on the target as its authors meant, beside a figure that is not ours."""

from __future__ import annotations

from functools import partial
from typing import Sequence

import numpy as np

from benchmarks.check import Check
from ggad_dgl import load_dataset
from ggad_dgl.detectors.baselines.cola import CoLA
from ggad_dgl.detectors.baselines.dominant import DOMINANT
from ggad_dgl.detectors.baselines.gctam import GCTAM
from ggad_dgl.detectors.baselines.hcm import HCMA
from ggad_dgl.detectors.baselines.shared.unsupervised import UnsupervisedDetector
from ggad_dgl.detectors.baselines.smoothgnn import SmoothGNN
from ggad_dgl.detectors.baselines.tam import TAM
from ggad_dgl.harness.metrics import evaluate


def mean_auroc(kind: type[UnsupervisedDetector], name: str, seeds: Sequence[int] = range(5)) -> float:
    target = load_dataset(name)
    scores = (kind(seed=seed, device="cpu", fit_on="target").score(target) for seed in seeds)
    return float(np.mean([evaluate(score, target.labels)["auroc"] for score in scores]))


CHECKS: dict[str, Check] = {
    "dominant": Check("fitted on Reddit, five seeds", 55.55, "GADT3, Table 2", partial(mean_auroc, DOMINANT, "reddit")),
    "cola": Check("fitted on Facebook, five seeds", 84.34, "GADT3, Table 2", partial(mean_auroc, CoLA, "facebook")),
    "hcm-a": Check(
        "fitted on Facebook, five seeds",
        70.7,
        "Juintin/GraphAnomalyDetection at 2e3f759, run with its defaults and a loader of ours, one seed",
        partial(mean_auroc, HCMA, "facebook"),
    ),
    "tam": Check(
        "fitted on Facebook, five seeds", 91.44, "README of mala-lab/TAM-master", partial(mean_auroc, TAM, "facebook")
    ),
    # The seed decides this method's result, and ours draws the same first weights from it as the official code does.
    "smoothgnn": Check(
        "fitted on Reddit, with the official seed, 97",
        59.4,
        "survey table in the README of mala-lab/Awesome-Deep-Graph-Anomaly-Detection",
        partial(mean_auroc, SmoothGNN, "reddit", [97]),
    ),
    "gctam": Check(
        "fitted on Facebook, five seeds", 92.38, "README of kgccc/GCTAM", partial(mean_auroc, GCTAM, "facebook")
    ),
}
