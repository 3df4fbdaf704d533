"""The baselines for `diff`. `transformers` has no diffusion transformer, so this is the usual
one in plain torch, on padded batches. It has our model's weights, and runs none of its code.

In shapes, B is the number of sequences, L their padded length and W the width.
"""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from genvsdisc.bench.tuned import SCORED_TEXTS, Variant, compiled_if, flat_targets
from genvsdisc.data.rows import Floats, Row
from genvsdisc.models.backbones.dit import FREQUENCIES, LONGEST_PERIOD
from genvsdisc.models.kernels.packing import Example

AUTHORS_BATCH_SIZE = 8  # their 64 texts of 512 tokens would not fit in memory at once
DRAWS = 2  # of noise, for each text that is scored


def every_copy(model: Any, rows: Sequence[Row]) -> list[Example]:
    """For each row, its draws, each with every label."""
    draws = ((row, *draw) for row in rows for draw in model.draws(row, DRAWS))
    return [example for draw in draws for example in model.noisy_copies(*draw)]


def _angles(values: Tensor, count: int) -> Tensor:
    return values[..., None] * LONGEST_PERIOD ** (
        -torch.arange(count, device=values.device) / count
    )


def _rotated(x: Tensor, angles: Tensor) -> Tensor:
    (first, second), cos, sin = x.chunk(2, dim=-1), angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1).to(x.dtype)


def _modulated(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:]) * (1 + scale) + shift


class PaddedDiffusion:
    def __init__(self, model: Any, variant: Variant | None) -> None:
        """With a `variant` it is the tuned baseline, whose head runs only at masked positions."""
        self.stock, self.tuned = copy.deepcopy(model.encoder), variant is not None
        for part in self.stock.modules():
            if isinstance(part, nn.Linear):
                part.__class__ = nn.Linear  # without our choice of library for the product
        self._losses = compiled_if(variant or "eager", self._target_losses)

    def _states(self, tokens: Tensor, lengths: Tensor, sigma: Tensor) -> Tensor:
        """(B, L, W)."""
        net, columns = self.stock, torch.arange(tokens.shape[1], device=tokens.device)
        x = net.tokens(tokens) + net.segments((columns == lengths[:, None] - 1).long())
        time = _angles(sigma, FREQUENCIES)
        condition = net.modulation(net.time(torch.cat([time.cos(), time.sin()], 1)))
        parts = iter(condition[:, None].split(x.shape[2], dim=2))
        real = (columns < lengths[:, None])[:, None, None]
        angles = _angles(columns, net.head_width // 2)
        for block in net.blocks:
            qkv = block.qkv(_modulated(x, next(parts), next(parts)))
            q, k, v = qkv.unflatten(2, (3, block.heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = F.scaled_dot_product_attention(
                _rotated(q, angles), _rotated(k, angles), v, real
            )
            x = x + next(parts) * block.dropout(block.projection(mixed.transpose(1, 2).flatten(2)))
            hidden = block.mlp(_modulated(x, next(parts), next(parts)))
            x = x + next(parts) * block.dropout(hidden)
        return _modulated(x, next(parts), next(parts))

    def _target_losses(self, inputs: Sequence[Tensor], where: Tensor, targets: Tensor) -> Tensor:
        """The score entropy at each masked position. The last token is the mask: never a target."""
        states, head = self._states(*inputs).flatten(0, 1), self.stock
        if self.tuned:
            logits = F.linear(states[where], head.embeddings[:-1], head.bias[:-1])
        else:
            logits = F.linear(states, head.embeddings[:-1], head.bias[:-1])[where]
        log_u = logits.float() - math.log(logits.shape[1])
        return log_u.exp().sum(1) - log_u.gather(1, targets[:, None])[:, 0] - 1

    def _by_sequence(self, examples: Sequence[Example], length: int | None) -> Tensor:
        device, lengths = self.stock.bias.device, np.array([len(e.tokens) for e in examples])
        length = length or int(lengths.max())
        tokens = np.stack([np.pad(e.tokens, (0, length - len(e.tokens))) for e in examples])
        sigma = np.array([example.sigma for example in examples], dtype=np.float32)
        weights = np.concatenate([example.weights for example in examples], dtype=np.float32)
        *inputs, weight = (
            torch.from_numpy(x).to(device) for x in (tokens, lengths, sigma, weights)
        )
        where, targets = flat_targets(examples, length, device)
        losses = self._losses(inputs, where, targets) * weight
        return torch.zeros(len(examples), device=device).index_add(0, where // length, losses)

    def loss(self, examples: Sequence[Example], length: int | None = None) -> Tensor:
        return self._by_sequence(examples, length).sum() / sum(e.mass for e in examples)

    @torch.no_grad()
    def entropies(self, examples: Sequence[Example], batch_size: int = 0) -> Floats:
        """One for each example, in the order given."""
        lengths = [len(example.tokens) if self.tuned else 0 for example in examples]
        order = np.argsort(lengths, kind="stable")
        size = batch_size or SCORED_TEXTS[self.stock.bias.device.type]
        batches = (
            [examples[i] for i in order[at : at + size]] for at in range(0, len(order), size)
        )
        found = torch.cat([self._by_sequence(batch, None) for batch in batches])
        result: Floats = found.double().cpu().numpy()[np.argsort(order)]
        return result
