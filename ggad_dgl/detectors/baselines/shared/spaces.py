"""Which graphs have the same features, so that they need no projection head between them."""

from __future__ import annotations

import zlib
from typing import NamedTuple, Sequence

import numpy as np
import scipy.sparse as sp

from ggad_dgl.detectors.baselines.shared.domains import ALIGNED_COLUMNS, too_wide
from ggad_dgl.graph import Feature, Graph, LabelledGraph


class Space(NamedTuple):
    """Graphs share a feature space if they have as many columns, with the same names if they have any."""

    columns: int
    names: int  # a checksum

    @classmethod
    def of(cls, graph: Graph) -> Space:
        if too_wide(graph):
            return cls(ALIGNED_COLUMNS, 0)
        return cls(graph.num_features, zlib.crc32(ascii([column.name for column in graph.columns]).encode()))


def column_names(sources: Sequence[LabelledGraph]) -> list[str]:
    """Those of the first source that has names."""
    columns = next((source.graph.columns for source in sources if source.graph.columns), ())
    return sorted({column.name.casefold() for column in columns})


def with_columns(names: Sequence[str], graph: Graph) -> Graph:
    """The graph with just these columns, if it has over half of them in any order or case. The others are constant."""
    place_of = {name: place for place, name in enumerate(names)}
    places = np.array([place_of.get(column.name.casefold(), -1) for column in graph.columns], int)
    (found,) = np.nonzero(places >= 0)
    if 2 * len(found) <= len(names):
        return graph
    choice = sp.csr_matrix((np.ones(len(found)), (found, places[found])), (graph.num_features, len(names)))
    kinds = {column.name.casefold(): column.kind for column in graph.columns}
    columns = [Feature(name, kinds[name]) if name in kinds else Feature(name) for name in names]
    return Graph(graph.edges, graph.features @ choice, columns=columns)


def left_out(graph: Graph, matched: Graph) -> list[str]:
    kept = {column.name.casefold() for column in matched.columns}
    return [column.name for column in graph.columns if column.name.casefold() not in kept]
