"""Matrix products, computed by torch or by NumPy, whichever is faster.

torch uses MKL, which on AMD processors reaches about four fifths of the speed of NumPy's OpenBLAS.
On those processors NumPy computes the large FP32 products, but only in single-threaded jobs: with
more threads, the two libraries' thread pools would compete. The choice depends on the machine and
the shapes, never on a timing, so that a resumed run rounds exactly as the first run did.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from genvsdisc.system import processor

NUMPY_IS_FASTER = torch.backends.mkl.is_available() and "AMD" in processor()
LEAST_MULTIPLICATIONS = 2**22  # below this, calling NumPy costs more time than it saves


def _suits_numpy(a: Tensor, b: Tensor) -> bool:
    return (
        NUMPY_IS_FASTER
        and a.numel() * b.shape[1] >= LEAST_MULTIPLICATIONS
        and a.is_cpu
        and a.dtype == b.dtype == torch.float32
        and torch.get_num_threads() == 1
        and not torch.is_autocast_enabled("cpu")
    )


def product(a: Tensor, b: Tensor) -> Tensor:
    """Computes a @ b for two matrices. Use it only where no gradient is needed."""
    if not _suits_numpy(a, b):
        return a @ b
    result = torch.empty(len(a), b.shape[1])
    with np.errstate(all="ignore"):  # the training loop reports values that are not finite
        np.matmul(a.detach().numpy(), b.detach().numpy(), out=result.numpy())
    return result


class _Affine(torch.autograd.Function):
    """x @ weight + bias."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight).add_(bias)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        x, weight = ctx.saved_tensors
        d_y = outer[0].contiguous()
        if not ctx.needs_input_grad[1]:  # an adapter has frozen the weight
            return product(d_y, weight.T), None, d_y.sum(0)
        # The gradient is given the weight's memory layout, or autograd would copy it.
        d_weight = product(x.T, d_y) if weight.is_contiguous() else product(d_y.T, x).T
        return product(d_y, weight.T), d_weight, d_y.sum(0)


def _affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    rows = x.flatten(0, -2)
    apply: Callable[..., Tensor] = _Affine.apply
    y = apply(rows, weight, bias) if _suits_numpy(rows, weight) else bias.addmm(rows, weight)
    return y.view(*x.shape[:-1], len(bias))


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu"):  # to cast a transposed weight is many times slower
            return super().forward(input)
        return _affine(input, self.weight.T, self.bias)


class _Conv1D(Conv1D):
    def forward(self, x: Tensor) -> Tensor:
        return _affine(x, self.weight, self.bias)


def route_products(backbone: nn.Module) -> None:
    """Makes the backbone's linear layers use `product`. Their weights and names do not change."""
    for module in backbone.modules():
        if isinstance(module, nn.Linear | Conv1D):
            module.__class__ = _Linear if isinstance(module, nn.Linear) else _Conv1D
