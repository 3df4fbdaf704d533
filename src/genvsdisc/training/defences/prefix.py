"""A frozen language model, with a learned prefix for each class (Lester et al. 2021).

    [start] [prefix of the class] text [separator]

The score is log p(x | y), so the prior is uniform. Each prefix starts as the embeddings of a prompt
that names its class.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from genvsdisc.data.rows import Row
from genvsdisc.errors import UserError
from genvsdisc.models.kernels.packing import Example
from genvsdisc.models.paradigms import ar
from genvsdisc.models.paradigms.base import Paradigm, join


class Embeddings(nn.Module):
    """The frozen embeddings of the vocabulary, and after them those of the prefixes."""

    def __init__(self, words: nn.Embedding, starts: Tensor) -> None:
        super().__init__()
        self.words = words
        self.prefixes = nn.Embedding.from_pretrained(words(starts).detach(), freeze=False)

    @property
    def weight(self) -> Tensor:
        return self.words.weight

    def forward(self, ids: Tensor) -> Tensor:
        size = len(self.weight)
        word, prefix = self.words(ids.clamp(max=size - 1)), self.prefixes((ids - size).clamp(min=0))
        return torch.where((ids < size)[..., None], word, prefix)


class Prefixed(ar.Model):
    def __init__(self, model: ar.Model, prompts: Sequence[Sequence[int]]) -> None:
        assert model.recipe.prefix is not None
        ids, self.length = model.vocabulary, model.recipe.prefix.tokens
        Paradigm.__init__(self, model.recipe.model_copy(update={"prior": "uniform"}), ids)
        self.decoder = model.decoder.requires_grad_(False)
        most = getattr(self.backbone.config, "max_position_embeddings", 10**9)
        if ids.max_length + self.length > most:
            raise UserError(
                f"The model takes {most} tokens, and the prefix is {self.length} of them. Lower "
                f"max_length to {most - self.length}."
            )
        # A short prompt is padded on the left, and a long one loses its beginning.
        padded = [[ids.start] * self.length + list(p) for p in prompts or [[]] * ids.classes]
        starts = torch.tensor([tokens[-self.length :] for tokens in padded]).flatten()
        words = self.backbone.get_input_embeddings()
        assert isinstance(words, nn.Embedding)
        self.backbone.set_input_embeddings(Embeddings(words, starts))

    def _framed(self, row: Row, label: int) -> Example:
        ids = self.vocabulary
        prefix = ids.size + label * self.length + np.arange(self.length)
        targets = join(row.tokens, ids.separator)
        where = self.length + np.arange(len(targets))
        tokens = join(ids.start, prefix, row.tokens)
        return Example(tokens, where, targets, np.ones(len(targets)), mass=len(targets))


def adapt(model: Paradigm, prompts: Sequence[Sequence[int]]) -> Paradigm:
    assert isinstance(model, ar.Model)
    return Prefixed(model, prompts)
