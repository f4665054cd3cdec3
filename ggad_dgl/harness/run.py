"""Everything a run measured. Tables are made from this alone, so they can be rebuilt without data or training."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Dict

from ggad_dgl.errors import GGADError, first_line
from ggad_dgl.harness.plan import Plan

FORMAT_VERSION = 1
OK, UNAVAILABLE, OUT_OF_MEMORY, FAILED = "ok", "unavailable", "out-of-memory", "failed"
LABEL_FREE, WITH_SOURCE = "label-free", "source-at-test"  # two of the protocols

Record = Dict[str, Any]
_SETUP = ("settings", "source_hashes", "code_version", "libraries", "device")


@dataclass
class Run:
    experiment: str
    plan: Plan
    graphs: dict[str, dict[str, Any]]  # by name: its title, and either its origin, hash and sizes or a `problem`
    records: list[Record]
    machine: dict[str, Any] = field(default_factory=dict)

    def title(self, graph: str) -> str:
        return str(self.graphs[graph]["title"])

    def available(self, graph: str) -> bool:
        return "problem" not in self.graphs[graph]

    def select(self, **wanted: Any) -> list[Record]:
        return [record for record in self.records if all(record.get(k) == v for k, v in wanted.items())]

    @property
    def measured_targets(self) -> list[str]:
        """Those on which something was tried, whether or not it succeeded."""
        tried = {record["target"] for record in self.records if record["status"] != UNAVAILABLE}
        return [target for target in self.plan.targets if target in tried]

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.records if record["status"] in (FAILED, OUT_OF_MEMORY)]

    def to_json(self) -> str:
        """One record a line. What many records share is written once, as a numbered set-up."""
        setups: dict[str, int] = {}
        lines = []
        for record in self.records:
            own = {name: value for name, value in record.items() if name not in _SETUP}
            if "settings" in record:
                own["setup"] = setups.setdefault(_line({name: record[name] for name in _SETUP}), len(setups))
            lines.append(_line(own))
        plan = dataclasses.asdict(self.plan)
        head = {"format_version": FORMAT_VERSION, "experiment": self.experiment, "plan": plan, "machine": self.machine}
        graphs = (f"{_line(name)}:{_line(facts)}" for name, facts in self.graphs.items())
        graphs_text, setups_text, records_text = (",\n".join(part) for part in (graphs, setups, lines))
        return (
            f'{_line(head)[:-1]},\n"graphs":{{\n{graphs_text}\n}},\n'
            f'"setups":[\n{setups_text}\n],\n"records":[\n{records_text}\n]}}\n'
        )

    @classmethod
    def read(cls, path: Path) -> Run:
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format_version") <= FORMAT_VERSION:
                setups = fields.pop("setups")
                for record in fields["records"]:
                    record.update(setups[record.pop("setup")] if "setup" in record else {})
                return cls(**{**fields, "plan": Plan(**fields["plan"])})
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise GGADError(f"cannot read {path} ({first_line(error)}); run its experiment again") from error
        raise GGADError(f"{path} was written by a newer release; upgrade ggad-dgl")


def _line(value: Any) -> str:
    return json.dumps(value, default=repr, separators=(",", ":"))
