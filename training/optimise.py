"""The training loop that every network here shares. It resumes from its last checkpoint."""

import time
from collections.abc import Callable

import numpy as np
import torch
from mixtures import WORK, Mixtures
from torch import Tensor, nn

from earmark.models.cache import BUNDLED

_REPORT_STEPS = 250


def _orthogonal(update: Tensor) -> Tensor:
    """Muon's step (Jordan and others, 2024): the update with its singular values brought near 1."""
    matrix = update.reshape(len(update), -1)
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix).bfloat16()
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    # Scaled to the size of an Adam step, so that one rate serves both.
    return (x.T if tall else x).reshape(update.shape).float() * (0.2 * max(matrix.shape) ** 0.5)


def train(name: str, model: nn.Module, loss: Callable[[], Tensor], data: Mixtures, steps: int, rate: float) -> None:
    """Muon for matrices and kernels (torch.optim.Muon takes no kernels), and Adam for the rest."""
    torch.set_flush_denormal(True)
    matrices = [p for p in model.parameters() if p.ndim > 1 and min(len(p), p[0].numel()) >= 8]
    adam = torch.optim.Adam([p for p in model.parameters() if all(p is not m for m in matrices)], fused=True)
    momenta, done, checkpoint = [torch.zeros_like(p) for p in matrices], 0, WORK / f"{name}.pt"
    if checkpoint.exists():
        done, weights, momenta, adam_state = torch.load(checkpoint)
        model.load_state_dict(weights)
        adam.load_state_dict(adam_state)
    began, losses = time.monotonic(), []
    model.train()
    for step in range(done, steps):
        data.random = np.random.default_rng(step)
        now = adam.param_groups[0]["lr"] = rate * min((step + 1) / 100, 1, (steps - step) / (0.6 * steps))
        model.zero_grad()
        (value := loss()).backward()
        losses.append(value.item())
        nn.utils.clip_grad_norm_(model.parameters(), 5.0, error_if_nonfinite=True)
        adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(matrices, momenta, strict=True):
                momentum.lerp_(matrix.grad, 0.05)
                matrix.mul_(1 - now * 0.03).sub_(_orthogonal(matrix.grad.lerp(momentum, 0.95)), alpha=now)
        if (step + 1) % _REPORT_STEPS == 0 or step + 1 == steps:
            torch.save((step + 1, model.state_dict(), momenta, adam.state_dict()), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            print(f"step {step + 1}: loss {np.mean(losses):.3f}, {time.monotonic() - began:.0f} s", flush=True)
            losses.clear()
    model.eval()


def export(name: str, model: nn.Module, examples: dict[str, Tensor], outputs: list[str]) -> None:
    """Into the package, as ONNX. Every tensor's second axis is time, of any length."""
    torch.onnx.export(
        model.eval(),
        tuple(examples.values()),
        BUNDLED / f"{name}.onnx",
        input_names=list(examples),
        output_names=outputs,
        dynamic_axes={each: {1: f"{each}_frames"} for each in [*examples, *outputs]},
        dynamo=False,
    )
