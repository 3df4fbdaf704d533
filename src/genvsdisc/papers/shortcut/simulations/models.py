"""The toy models, in two families of one discriminative and one generative model each.

One family is an MLP and a Gaussian MADE (a masked autoencoder for distribution estimation). The
other is two transformers that read each feature as a token.
"""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from genvsdisc.data.rows import Floats

CLASSES = 2
LOG_SIGMA_LIMIT = 7.0


def _log_normal(x: Tensor, mean: Tensor, log_sigma: Tensor) -> Tensor:
    log_sigma = log_sigma.clamp(-LOG_SIGMA_LIMIT, LOG_SIGMA_LIMIT)
    z = (x - mean) * torch.exp(-log_sigma)
    return -(z.square() / 2 + log_sigma + math.log(2 * math.pi) / 2)


class Classifier(nn.Module):
    """`forward` gives (N, 2) logits from (N, D) features."""

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(self(x), y)

    @torch.no_grad()
    def log_odds(self, x: Floats) -> Floats:
        logits: Floats = self(torch.from_numpy(x).float()).double().numpy()
        return logits[:, 1] - logits[:, 0]


class Density(Classifier):
    """A generative classifier, which models p(x | y) as a product of Gaussians p(x[i] | x[:i], y).
    The classes are equally likely, so its logits are log p(x | y)."""

    def gaussians(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Means and log standard deviations, each (N, D)."""
        raise NotImplementedError

    def log_density(self, x: Tensor, y: Tensor) -> Tensor:
        return _log_normal(x, *self.gaussians(x, y)).sum(1)

    def loss(self, x: Tensor, y: Tensor) -> Tensor:
        return -self.log_density(x, y).mean()

    def forward(self, x: Tensor) -> Tensor:
        labels = torch.arange(CLASSES).repeat(len(x))
        return self.log_density(x.repeat_interleave(CLASSES, 0), labels).view(-1, CLASSES)


def _with_relus(layers: list[nn.Linear]) -> nn.Sequential:
    modules: list[nn.Module] = []
    for layer in layers[:-1]:
        modules += [layer, nn.ReLU()]
    return nn.Sequential(*modules, layers[-1])


class Mlp(Classifier):
    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        sizes = [features, *[width] * depth, CLASSES]
        self.layers = _with_relus([nn.Linear(a, b) for a, b in pairwise(sizes)])

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.layers(x)
        return logits


class _MaskedLinear(nn.Linear):
    """MADE's layer: an output of degree d is connected only to the inputs of degree d or less."""

    def __init__(self, input_degrees: Tensor, output_degrees: Tensor) -> None:
        super().__init__(len(input_degrees), len(output_degrees))
        self.mask = nn.Buffer((output_degrees[:, None] >= input_degrees).float())

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight * self.mask, self.bias)


class Made(Density):
    """Germain et al. (2015). The label has degree 0, and x[i] degree i + 1. The outputs for x[i]
    have degree i, so they see the label and x[:i]."""

    outputs = 2  # for each feature
    conditions = CLASSES  # the inputs of degree 0

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        order = torch.arange(features)
        inputs = torch.cat([order + 1, torch.zeros(self.conditions)])
        degrees = [inputs, *[torch.arange(width) % features] * depth, order.repeat(self.outputs)]
        self.layers = _with_relus([_MaskedLinear(a, b) for a, b in pairwise(degrees)])

    def gaussians(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_sigma = self.layers(torch.cat([x, F.one_hot(y, CLASSES)], 1)).chunk(2, 1)
        return mean, log_sigma


class GroupMade(Made):
    """The remedy `group_prompt`: it models p(x | y, a), and classifies by the mean of that over the
    attribute a. In place of y it is trained on the cell, 2a + y."""

    conditions = CLASSES + 2

    def gaussians(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        named = F.one_hot(y % CLASSES, CLASSES), F.one_hot(y // CLASSES, 2)
        mean, log_sigma = self.layers(torch.cat([x, *named], 1)).chunk(2, 1)
        return mean, log_sigma

    def forward(self, x: Tensor) -> Tensor:
        cells = torch.arange(2 * CLASSES).repeat(len(x))
        densities = self.log_density(x.repeat_interleave(2 * CLASSES, 0), cells)
        return densities.view(-1, 2, CLASSES).logsumexp(1) - math.log(2)


class MixtureMade(Made):
    """A control that is not in the paper: MADE's objective, with two Gaussians for each feature.
    Within a class the spurious feature has two modes, which a single Gaussian cannot fit."""

    outputs = 6  # each component's weight, mean and log standard deviation

    def log_density(self, x: Tensor, y: Tensor) -> Tensor:
        outputs = self.layers(torch.cat([x, F.one_hot(y, CLASSES)], 1))
        weight, mean, log_sigma = outputs.view(len(x), 3, 2, -1).unbind(1)  # each (N, 2, D)
        apart = torch.tensor([[-0.5], [0.5]])  # components that start alike would stay alike
        components = weight.log_softmax(1) + _log_normal(x[:, None], mean + apart, log_sigma)
        density: Tensor = components.logsumexp(1).sum(1)
        return density


class _Backbone(nn.Module):
    """A transformer over the features. Feature i becomes the token x[i] * scale[i] + shift[i]."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.randn(features, width))
        self.shift = nn.Parameter(torch.randn(features, width))
        heads = 2 if width % 2 == 0 else 1
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 4 * width, 0, batch_first=True)
            for _ in range(depth)
        )

    def embed(self, x: Tensor) -> Tensor:
        return x[..., None] * self.scale + self.shift

    def forward(self, tokens: Tensor, *, causal: bool) -> Tensor:
        mask = None
        if causal:
            mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1]).to(tokens.dtype)
        for layer in self.layers:
            tokens = layer(tokens, src_mask=mask, is_causal=causal)
        return tokens


class DiscriminativeTransformer(Classifier):
    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.backbone = _Backbone(features, width, depth)
        self.head = nn.Linear(width, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.head(self.backbone(self.backbone.embed(x), causal=False).mean(1))
        return logits


class AutoregressiveTransformer(Density):
    """The tokens are the label and x[:-1], so that position i has seen the label and x[:i]."""

    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        self.backbone = _Backbone(features, width, depth)
        self.head = nn.Linear(width, 2)  # a mean and a log standard deviation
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
CONTROLS: dict[str, dict[str, type[Classifier]]] = {"mlp": {"made_mixture": MixtureMade}}
