"""The optimisers of a recipe: AdamW alone, or Muon on the inner matrices and AdamW on the rest."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import AdamW, Optimizer

from genvsdisc.models.paradigms.base import Paradigm

MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 5
QUINTIC = (3.4445, -4.7750, 2.0315)  # repeated, a s + b s^3 + c s^5 takes s in (0, 1] to near 1


def orthogonalised(matrix: Tensor) -> Tensor:
    """About U V^T, for the matrix U S V^T."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = QUINTIC
    x: Tensor = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised (Jordan et al. 2024), and scaled to the size that an
    AdamW step has at the same learning rate (Liu et al. 2025).

    This is `torch.optim.Muon` in FP32. That one works in bf16, which on a processor with only AVX2
    takes 55 ms a step for the quick scale's large model, against 4 ms.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is None:
                    continue
                state = self.state[matrix]
                if not state:
                    state["momentum"] = torch.zeros_like(matrix)
                momentum = state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
                update = orthogonalised(matrix.grad.lerp(momentum, MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update, alpha=-group["lr"] * 0.2 * math.sqrt(max(matrix.shape)))


def optimisers_of(model: Paradigm) -> dict[str, Optimizer]:
    """By the names that their states have in a checkpoint."""
    recipe = model.recipe
    matrices = [p for p in model.layers.parameters() if p.ndim == 2 and p.requires_grad]
    inner = matrices if recipe.muon_rate else []
    taken = set(inner)
    rest = [p for p in model.trained_parameters if p not in taken]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.ndim > 1]},
        {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
    ]
    adamw = AdamW(groups, lr=recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
    if not (inner and recipe.muon_rate):
        return {"optimiser": adamw}
    return {"optimiser": adamw, "muon": Muon(inner, recipe.muon_rate, recipe.weight_decay)}
