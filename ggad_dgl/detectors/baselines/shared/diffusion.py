"""A denoising diffusion model (Ho et al., 2020) that makes a new row of features on the pattern of a given one."""

from __future__ import annotations

import torch
from torch import nn

LEVELS, FIRST_BETA, LAST_BETA = 100, 1e-6, 1e-2
BATCH = 128


class Diffusion(nn.Module):
    """Noise is drawn on the CPU, so every device makes the same rows."""

    betas: torch.Tensor
    signal: torch.Tensor

    def __init__(self, dimensions: int, width: int) -> None:
        super().__init__()
        self.register_buffer("betas", torch.linspace(FIRST_BETA, LAST_BETA, LEVELS))
        self.register_buffer("signal", (1 - self.betas).cumprod(0))  # the share of the variance that is not noise
        self.entry, self.exit = nn.Linear(2 * dimensions, width), nn.Linear(width, dimensions)
        self.gates = nn.Sequential(nn.Linear(1, width), nn.SiLU(), nn.Linear(width, width))
        self.inner = nn.Sequential(nn.SiLU(), nn.Linear(width, width))

    def forward(self, patterns: torch.Tensor, noisy: torch.Tensor, signal: torch.Tensor) -> torch.Tensor:
        """The noise that it sees in `noisy`."""
        hidden = self.entry(torch.cat([patterns, noisy], 1)) * (1 + self.gates((1 - signal).sqrt()))
        return self.exit(hidden + self.inner(hidden))

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        clean = rows[torch.randint(len(rows), (BATCH,))]
        signal, noise = self.signal[torch.randint(LEVELS, (BATCH, 1))], _noise_like(clean)
        return (self(clean, signal.sqrt() * clean + (1 - signal).sqrt() * noise, signal) - noise).abs().mean()

    @torch.no_grad()
    def sample(self, patterns: torch.Tensor) -> torch.Tensor:
        """Ancestral sampling, with each estimate of the clean row held within the patterns' range."""
        rows, lowest, highest = _noise_like(patterns), patterns.min(), patterns.max()
        for level in reversed(range(LEVELS)):
            beta, signal = self.betas[level], self.signal[level]
            noise = self(patterns, rows, signal.view(1, 1))
            clean = ((rows - (1 - signal).sqrt() * noise) / signal.sqrt()).clamp(lowest, highest)
            if level:
                before = self.signal[level - 1]
                mean = (beta * before.sqrt() * clean + (1 - before) * (1 - beta).sqrt() * rows) / (1 - signal)
                rows = mean + (beta * (1 - before) / (1 - signal)).sqrt() * _noise_like(rows)
        return clean


def _noise_like(rows: torch.Tensor) -> torch.Tensor:
    return torch.randn(rows.shape).to(rows.device)
