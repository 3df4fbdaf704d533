"""The diffusion transformer (Peebles and Xie 2023), as Lou et al. (2024) adapt it to text.

The noise level enters by adaptive layer norm: it gives each block a shift and a scale for its
normalised input, and a gate for its output. These start at zero, so each block starts as the
identity. Positions are rotary, and the head has weights of its own.

In shapes, B is the number of sequences, T of tokens, M of targets and W the width.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models.kernels.packing import Batch, packed_attention
from genvsdisc.models.kernels.products import route_products
from genvsdisc.store.specs.training import Architecture, Recipe

CONDITION_WIDTH = 128
FREQUENCIES = 128  # of the noise level's embedding
LONGEST_PERIOD = 10_000


def _angles(values: Tensor, count: int) -> Tensor:
    """(N, count): each value times frequencies that fall geometrically from 1."""
    steps = torch.arange(count, device=values.device) / max(1, count)
    return values[:, None] * torch.exp(-math.log(LONGEST_PERIOD) * steps)


def _rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotates pairs of a head's dimensions by the token's angles. An odd dimension is left."""
    half = cos.shape[-1]
    first, second, odd = x[..., :half], x[..., half : 2 * half], x[..., 2 * half :]
    return torch.cat([first * cos - second * sin, first * sin + second * cos, odd], dim=-1)


def _modulated(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return torch.addcmul(shift, F.layer_norm(x, x.shape[-1:]), 1 + scale)


def _zero_linear(inputs: int, outputs: int) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear


class Block(nn.Module):
    is_causal = False  # read by `packed_attention`

    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        width, self.heads = shape.width, shape.heads
        self.qkv, self.projection = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, x: Tensor, modulation: Tensor, rotation: Tensor, batch: Batch, last: bool
    ) -> Tensor:
        """x: (T, W); modulation: (B, 6 W). The last block gives only the targets, (M, W)."""
        before, after = modulation.split([2 * x.shape[1], 4 * x.shape[1]], dim=1)
        inputs = _modulated(x, *before.index_select(0, batch.sequence).chunk(2, dim=1))
        q, k, v = self.qkv(inputs).view(len(x), 3, self.heads, -1).unbind(1)
        q, k = (_rotated(part, *rotation).to(v.dtype) for part in (q, k))
        q, k, v = (part.transpose(0, 1)[None] for part in (q, k, v))  # (1, H, T, D)
        mixed = packed_attention(self, q, k, v, None, rectangles=batch.rectangles)[0].view_as(x)
        if last:
            x, mixed = x.index_select(0, batch.where), mixed.index_select(0, batch.where)
        owner = batch.owner if last else batch.sequence
        gate, shift, scale, mlp_gate = after.index_select(0, owner).chunk(4, dim=1)
        x = torch.addcmul(x, gate, self.dropout(self.projection(mixed)))
        return torch.addcmul(x, mlp_gate, self.dropout(self.mlp(_modulated(x, shift, scale))))


class DiffusionTransformer(nn.Module):
    """For sequences whose last token is the label. `embeddings` and `bias` are the head's."""

    def __init__(self, shape: Architecture, recipe: Recipe, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, self.head_width = shape.width, shape.width // shape.heads
        self.blocks = nn.ModuleList(Block(shape, recipe.dropout) for _ in range(shape.layers))
        route_products(self.blocks)
        self.tokens = nn.Embedding(vocabulary.size, width)
        # Rotary positions are relative, so this tells a masked label from a masked word.
        self.segments = nn.Embedding(2, width)
        for table in (self.tokens, self.segments):
            nn.init.normal_(table.weight, std=recipe.init_std)
        self.time = nn.Sequential(
            nn.Linear(2 * FREQUENCIES, CONDITION_WIDTH),
            nn.SiLU(),
            nn.Linear(CONDITION_WIDTH, CONDITION_WIDTH),
            nn.SiLU(),
        )
        self.modulation = _zero_linear(CONDITION_WIDTH, (6 * shape.layers + 2) * width)
        self.embeddings = nn.Parameter(torch.zeros(vocabulary.size, width))
        self.bias = nn.Parameter(torch.zeros(vocabulary.size))
        if recipe.label_init_std:
            # From zeros, the labels' rows send no gradient back until the features tell the classes
            # apart, and with one label among many words the features may never come to.
            labels = self.embeddings.data[vocabulary.labels.start : vocabulary.labels.stop]
            nn.init.normal_(labels, std=recipe.label_init_std)

    def forward(self, batch: Batch) -> Tensor:
        """The states at the targets, (M, W)."""
        segments = torch.zeros_like(batch.tokens).index_fill_(0, batch.lengths.cumsum(0) - 1, 1)
        x = self.tokens(batch.tokens) + self.segments(segments)
        time = _angles(batch.sigma, FREQUENCIES)
        condition = self.time(torch.cat([time.cos(), time.sin()], dim=1))
        *of_blocks, of_head = self.modulation(condition).split(6 * x.shape[1], dim=1)
        angles = _angles(batch.positions, self.head_width // 2)[:, None]  # (T, 1, D / 2)
        rotation = torch.stack([angles.cos(), angles.sin()])
        for block, modulation in zip(self.blocks, of_blocks, strict=True):
            x = block(x, modulation, rotation, batch, block is self.blocks[-1])
        return _modulated(x, *of_head.index_select(0, batch.owner).chunk(2, dim=1))
