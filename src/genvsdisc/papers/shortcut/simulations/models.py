"""The two matched pairs: an MLP and a Gaussian MADE, and two tabular transformers."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

CLASSES = 2
LOG_SIGMA_LIMIT = 7.0


class Classifier(nn.Module):
    """`forward` gives (N, 2) logits from (N, D) features."""

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(self(x), y)


class Density(Classifier):
    """p(x | y) as a product of Gaussians p(x[i] | x[:i], y). The classes are equally likely."""

    def gaussians(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Means and log standard deviations, each (N, D)."""
        raise NotImplementedError

    def log_density(self, x: Tensor, y: Tensor) -> Tensor:
        mean, log_sigma = self.gaussians(x, y)
        log_sigma = log_sigma.clamp(-LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)
        z = (x - mean) * torch.exp(-log_sigma)
        return -(z.square() / 2 + log_sigma + math.log(2 * math.pi) / 2).sum(1)

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        return -self.log_density(x, y).mean()

    def forward(self, x: Tensor) -> Tensor:
        labels = torch.arange(CLASSES).repeat(len(x))
        return self.log_density(x.repeat_interleave(CLASSES, 0), labels).view(-1, CLASSES)


def _stack(layers: list[nn.Linear]) -> nn.Sequential:
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])


class Mlp(Classifier):
    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        sizes = [features, *[width] * depth, CLASSES]
        self.layers = _stack([nn.Linear(a, b) for a, b in pairwise(sizes)])

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.layers(x)
        return logits


class _MaskedLinear(nn.Linear):
    """A unit of degree d sees the inputs of degree d or less."""

    def __init__(self, inputs: Tensor, outputs: Tensor) -> None:
        super().__init__(len(inputs), len(outputs))
        self.mask = nn.Buffer((outputs[:, None] >= inputs).float())

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight * self.mask, self.bias)


class Made(Density):
    """Germain et al. (2015). The label has degree 0, and x[i] degree i + 1. The outputs for x[i]
    have degree i, so they see the label and x[:i]."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        order = torch.arange(features)
        inputs = torch.cat([order + 1, torch.zeros(CLASSES)])
        degrees = [inputs, *[torch.arange(width) % features] * depth, order.repeat(2)]
        self.layers = _stack([_MaskedLinear(a, b) for a, b in pairwise(degrees)])

    def gaussians(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_sigma = self.layers(torch.cat([x, F.one_hot(y, CLASSES)], 1)).chunk(2, 1)
        return mean, log_sigma


class _Backbone(nn.Module):
    """Each feature is a token: its value times one vector, plus another, both its own."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.scale, self.shift = (nn.Parameter(torch.randn(features, width)) for _ in range(2))
        heads = 2 - width % 2
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 4 * width, 0, batch_first=True)
            for _ in range(depth)
        )

    def embed(self, x: Tensor) -> Tensor:
        return x[..., None] * self.scale + self.shift

    def forward(self, tokens: Tensor, *, causal: bool) -> Tensor:
        mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1]) if causal else None
        for layer in self.layers:
            tokens = layer(tokens, mask if mask is None else mask.to(tokens.dtype), None, causal)
        return tokens


class DiscriminativeTransformer(Classifier):
    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.backbone, self.head = _Backbone(features, width, depth), nn.Linear(width, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.head(self.backbone(self.backbone.embed(x), causal=False).mean(1))
        return logits


class AutoregressiveTransformer(Density):
    """The tokens are the label and x[:-1], so that position i has seen the label and x[:i]."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.backbone, self.head = _Backbone(features, width, depth), nn.Linear(width, 2)
        self.labels = nn.Embedding(CLASSES, width)

    def gaussians(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        tokens = torch.cat([self.labels(y)[:, None], self.backbone.embed(x)[:, :-1]], 1)
        mean, log_sigma = self.head(self.backbone(tokens, causal=True)).unbind(2)
        return mean, log_sigma


FAMILIES: dict[str, dict[str, type[Classifier]]] = {
    "mlp": {"mlp": Mlp, "made": Made},
    "transformer": {
        "disc_transformer": DiscriminativeTransformer,
        "ar_transformer": AutoregressiveTransformer,
    },
}
