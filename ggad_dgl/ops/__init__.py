"""Every sparse kernel: the one place that knows DGL's versions and the devices."""

from ggad_dgl.ops.attention import additive_attention
from ggad_dgl.ops.devices import resolve_device, seeded, to_numpy
from ggad_dgl.ops.edges import LoopedEdges, fixed_product
from ggad_dgl.ops.kernels import dgl, load_dgl_graphs
from ggad_dgl.ops.neighbours import Neighbours
from ggad_dgl.ops.rows import row_dots, unit_rows

__all__ = [
    "LoopedEdges",
    "Neighbours",
    "additive_attention",
    "dgl",
    "fixed_product",
    "load_dgl_graphs",
    "resolve_device",
    "row_dots",
    "seeded",
    "to_numpy",
    "unit_rows",
]
