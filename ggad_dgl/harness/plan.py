"""What a run is asked to do: a plan, and the cells that an experiment makes of it."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Iterable, Mapping, Sequence

from ggad_dgl.detectors import registry, settings
from ggad_dgl.errors import GGADError

if TYPE_CHECKING:
    from ggad_dgl.detectors.base import Detector, Explanation
    from ggad_dgl.graph import LabelledGraph
    from ggad_dgl.harness.protocols import Protocol

    # Runs after scoring, on the evaluator's side, with the detector, its result, the target and the sources.
    # What it returns is recorded as the cell's `details`.
    Probe = Callable[[Any, Explanation, LabelledGraph, Sequence[LabelledGraph]], dict]


@dataclass(frozen=True)
class Plan:
    """Methods, graphs and seeds by name, and `overrides` as typed after `--set`."""

    methods: Sequence[str] = ()
    sources: Sequence[str] = ()
    targets: Sequence[str] = ()
    seeds: Sequence[int] = (0, 1, 2, 3, 4)
    overrides: Mapping[str, str] = field(default_factory=dict)
    smoke: bool = False


@dataclass(frozen=True)
class Cell:
    """One method, trained on some sources with one seed, and measured on one target."""

    method: str
    sources: tuple[str, ...]
    target: str
    seed: int
    variant: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)  # what defines the variant
    protocol: Protocol | None = None  # by default, the one that the method declares
    probe: Probe | None = None


SMOKE_SETTINGS = {"epochs": 2, "width": 16, "steps": 3, "retraining_steps": 3, "forest_size": 10, "walks": 2}


def every_cell(plan: Plan) -> list[Cell]:
    """Each method on each target with each seed, trained on all the sources together."""
    return [
        Cell(method, tuple(plan.sources), target, seed)
        for method in plan.methods
        for target in plan.targets
        for seed in plan.seeds
    ]


@dataclass(frozen=True)
class Variant:
    """A method with changed settings or another protocol, and the sentence that defines it in the tables."""

    description: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    protocol: Protocol | None = None


def variant_cells(plan: Plan, variants: Mapping[str, Variant]) -> list[Cell]:
    return [
        dataclasses.replace(cell, variant=name, settings=variant.settings, protocol=variant.protocol)
        for name, variant in variants.items()
        for cell in every_cell(plan)
    ]


def build_detector(cell: Cell, plan: Plan, device: str) -> Detector:
    """The cell's detector, untrained. A variant's own settings win over `--set`, or it would lose its meaning."""
    kind = registry.detector_class(cell.method)
    fields = _settable(cell.method)
    chosen = _overrides_for(cell.method, plan.overrides)
    values = {**settings.parsed(kind, chosen), **cell.settings}
    if plan.smoke:
        values = {**{key: value for key, value in SMOKE_SETTINGS.items() if key in fields}, **values}
    detector = kind(seed=cell.seed, device=device, **values)
    detector.check_settings()
    return detector


def check_overrides(overrides: Mapping[str, str], methods: Iterable[str]) -> None:
    """Refuse a `--set` key that none of the methods has, since a typing mistake would else go unnoticed."""
    methods = list(dict.fromkeys(methods))
    for key, text in overrides.items():
        if not any(_overrides_for(method, {key: text}) for method in methods):
            known = sorted({name for method in methods for name in _settable(method)})
            raise GGADError(f"no method of this run has the setting {key!r}; there are: {', '.join(known) or 'none'}")


def _settable(method: str) -> dict[str, dataclasses.Field]:
    fields = dataclasses.fields(registry.detector_class(method))
    return {item.name: item for item in fields if item.name not in ("seed", "device")}


def _overrides_for(method: str, overrides: Mapping[str, str]) -> dict[str, str]:
    """`width=8` is for every method that has a width; `arc.width=8` is for one, and wins."""
    fields, chosen = _settable(method), {}
    for key in sorted(overrides, key=lambda key: "." in key):
        scope, _, name = key.rpartition(".")
        name = name.replace("-", "_")
        if name in fields and scope.lower() in ("", method.lower()):
            chosen[name] = overrides[key]
    return chosen
