"""The sum over neighbours, by DGL's kernel or by torch's. This is the one module that imports DGL."""

from __future__ import annotations

import os
import warnings
from functools import lru_cache
from typing import Any, Callable

import scipy.sparse as sp
import torch

# Without this, importing DGL prints to stdout and writes to the home folder.
os.environ.setdefault("DGLBACKEND", "pytorch")
import dgl

# DGL 0.9 asks torch 2.0 for a tensor's storage in a way that works, but warns.
warnings.filterwarnings("ignore", "TypedStorage is deprecated", module="dgl")

Kernel = Callable[[torch.Tensor], torch.Tensor]


def kernel_maker(device: torch.device, use_dgl: bool | None = None) -> Callable[[sp.csr_matrix, torch.device], Kernel]:
    """By default the faster of the two that can run on the device."""
    return _dgl_kernel if (_dgl_serves(device) if use_dgl is None else use_dgl) else _torch_kernel


def linear_map(values: torch.Tensor, kernel: Kernel, transposed: Kernel) -> torch.Tensor:
    """`kernel(values)`, differentiable. A symmetric matrix is its own transpose, so one stored format is enough."""
    return _LinearMap.apply(values, kernel, transposed)


class _LinearMap(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, kernel: Kernel, transposed: Kernel) -> torch.Tensor:
        ctx.transposed = transposed
        return kernel(values.detach().contiguous()).detach()  # no view, so that a caller may change it in place

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:  # type: ignore[override]
        return ctx.transposed(gradient.contiguous()), None, None


def load_dgl_graphs(path: str) -> list[Any]:
    return dgl.load_graphs(path)[0]


def _dgl_kernel(adjacency: sp.csr_matrix, device: torch.device) -> Kernel:
    if not adjacency.nnz:
        return lambda values: values.new_zeros(adjacency.shape[0], *values.shape[1:])
    indptr, indices = torch.from_numpy(adjacency.indptr), torch.from_numpy(adjacency.indices)
    # No sum uses the edge ids, but the fast kernel copies them on dense graphs, and crashes if there are none.
    parts = (indptr, indices, indices)
    sizes = {"row": adjacency.shape[0], "column": adjacency.shape[1]}
    graph = dgl.heterograph({("column", "edge", "row"): ("csc", parts)}, sizes).formats("csc").to(device)
    return lambda values: dgl.ops.copy_u_sum(graph, values)


def _torch_kernel(adjacency: sp.csr_matrix, device: torch.device) -> Kernel:
    return csr_tensor(adjacency, device).matmul


def csr_tensor(adjacency: sp.csr_matrix, device: torch.device) -> torch.Tensor:
    parts = torch.from_numpy(adjacency.indptr), torch.from_numpy(adjacency.indices), torch.ones(adjacency.nnz)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sparse")  # torch calls its CSR layout a beta
        return torch.sparse_csr_tensor(*parts, size=adjacency.shape).to(device)


@lru_cache(maxsize=None)
def _dgl_serves(device: torch.device) -> bool:
    """PyPI's DGL has CPU kernels only, even beside CUDA torch; and 0.9's are ten times slower than torch's."""
    if device.type == "cpu":
        return not dgl.__version__.startswith("0.")
    try:
        dgl.graph(([0], [1])).to(device)
    except dgl.DGLError:
        return False
    return True
