"""An experiment is a default plan, the cells to measure for it, and the tables to make of them."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Mapping, Sequence

from ggad_dgl.datasets.library import Library
from ggad_dgl.detectors import registry
from ggad_dgl.errors import GGADError
from ggad_dgl.harness.output import Exhibit, write_outputs
from ggad_dgl.harness.plan import Cell, Plan, every_cell
from ggad_dgl.harness.provenance import machine
from ggad_dgl.harness.run import Run

SMOKE_SOURCES = ("tiny-source-words", "tiny-source-table")
SMOKE_TARGETS = ("tiny-words", "tiny-table", "tiny-dense")


@dataclass(frozen=True)
class Options:
    """The command line's options. An empty one leaves the experiment's default in force."""

    methods: Sequence[str] = ()
    sources: Sequence[str] = ()
    targets: Sequence[str] = ()
    seeds: Sequence[int] = ()
    overrides: Mapping[str, str] = field(default_factory=dict)
    data: str | Path | None = None
    out: str | Path | None = None
    device: str = "auto"
    jobs: int = 1
    smoke: bool = False
    force: bool = False
    strict: bool = False

    @property
    def out_folder(self) -> Path:
        """By default a smoke run keeps apart, so that it cannot replace real tables."""
        return Path(self.out or ("results/smoke" if self.smoke else "results")).expanduser()


@dataclass(frozen=True)
class Experiment:
    name: str
    plan: Plan
    present: Callable[[Run], Sequence[Exhibit]]
    cells: Callable[[Plan], Sequence[Cell]] = every_cell
    claims: Sequence[str] = ()  # those that `present` gives a verdict on
    about: str = ""  # the method that it studies, which is run whatever --methods says
    only_that_method: bool = False
    all_methods: Sequence[str] = tuple(registry.METHODS)  # what `--methods all` stands for

    def run(self, options: Options | None = None) -> Run:
        """Measure the cells, and write the results and tables to OUT/NAME."""
        options = options or Options()
        library = Library(options.data)
        plan = self._plan_for(options, library)
        from ggad_dgl.harness.runner import Runner  # torch is imported only once the names are known to be right

        runner = Runner(
            self.cells(plan), plan, library, options.out_folder, options.device, options.force, options.strict
        )
        run = Run(self.name, plan, runner.survey.facts, runner.measure_all(options.jobs), machine())
        write_outputs(run, self.present(run), options.out_folder)
        return run

    def _plan_for(self, options: Options, library: Library) -> Plan:
        base = self.plan
        if options.smoke:
            base = dataclasses.replace(base, sources=SMOKE_SOURCES, targets=SMOKE_TARGETS, seeds=(0, 1))
        methods = [
            name
            for wanted in options.methods or base.methods
            for name in (self.all_methods if wanted.lower() == "all" else [registry.canonical_name(wanted)])
        ]
        if self.only_that_method and self.about not in methods:
            raise GGADError(f"{self.name} studies {self.about} only; leave out --methods")
        if self.about:
            methods = [self.about] if self.only_that_method else [self.about, *methods]
        if options.jobs < 1:
            raise GGADError("--jobs is a count from 1")
        if any(not 0 <= seed < 2**32 for seed in options.seeds):
            raise GGADError(f"seeds must lie between 0 and {2**32 - 1}")
        return Plan(
            methods=_unique(methods),
            sources=_unique([library.name_of(name) for name in options.sources or base.sources]),
            targets=_unique([library.name_of(name) for name in options.targets or base.targets]),
            seeds=_unique(options.seeds or base.seeds),
            overrides=dict(options.overrides),
            smoke=options.smoke,
        )


def _unique(items: Sequence) -> list:
    return list(dict.fromkeys(items))
