"""`ar` with the group named beside the label. It models p(x | y, g), and classifies by

    p(x | y) = mean over g of p(x | y, g)

as if every group were equally likely in every class. So the group says nothing about the label, and
need not be known at prediction time. No row is repeated or weighted.

A row with several identities is trained with one of them, drawn anew each time. There is thus one
prompt for each class and identity, where their combinations would need exponentially many. Its
other identities are then part of its text, and keep some of their link to the label.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from genvsdisc.data.rows import Floats, Row
from genvsdisc.errors import UserError
from genvsdisc.models.kernels.packing import Example
from genvsdisc.models.paradigms import worded
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.paradigms.causal import Causal

PADDING = -1


class Model(worded.Ar):
    """Its prompts are stored with its weights, since they come from the training rows' groups."""

    group_prompts: Tensor  # (G × K, longest); those of one group follow each other

    def __init__(self, model: Paradigm, prompts: Tensor, values: Sequence[int] = ()) -> None:
        """`values` numbers the groups as `Row.groups` does. Only training needs them."""
        assert isinstance(model, Causal)
        super().__init__(model, [tokens[tokens != PADDING].tolist() for tokens in prompts])
        self.register_buffer("group_prompts", prompts)
        classes = self.vocabulary.classes
        self.fits_prior = bool(self.recipe.prompt)  # only where plain `ar` does
        self.groups = len(prompts) // classes
        self.group_of = {value: group for group, value in enumerate(values)}

    @property
    def passes_to_classify(self) -> int:
        return len(self.prompts)

    def example(self, row: Row, rng: np.random.Generator) -> Example:
        classes = self.vocabulary.classes
        values = [cell // classes for cell in row.groups]
        # A validation row's group may be one that no training row has.
        own = [self.group_of[value] for value in values if value in self.group_of]
        group = rng.choice(own) if own else rng.integers(self.groups)
        return self._framed(row, int(group) * classes + row.label)

    def _mean_over_groups(self, scored: Callable[[int], Floats]) -> Floats:
        """In logs. `scored` takes a group's first prompt; one group at a time spares memory."""
        firsts = range(0, len(self.prompts), self.vocabulary.classes)
        mean: Floats = reduce(np.logaddexp, map(scored, firsts)) - math.log(self.groups)
        return mean

    def classify(self, rows: Sequence[Row]) -> Floats:
        def scored(first: int) -> Floats:
            return self._log_joints(rows, range(first, first + self.vocabulary.classes))

        return self._mean_over_groups(scored) + self._prior()

    def at_true_label(self, rows: Sequence[Row]) -> Floats:
        """(N,): log p(x | y) of each row's own label, in one pass for each group."""

        def scored(first: int) -> Floats:
            passes = [self._framed(row, first + row.label) for row in rows]
            return self.evaluate(passes, self._log_joint)

        return self._mean_over_groups(scored)


def prompted(
    model: Paradigm, tokenizer: Tokenizer, classes: Sequence[str], groups: Mapping[int, str]
) -> Model:
    """A model with no `prompt` of words reads its label token, and then the group's name."""
    assert model.recipe.group_prompt is not None
    template = model.recipe.group_prompt.prompt

    def tokens(label: int, group: str) -> tuple[int, ...]:
        text, token = group, [model.vocabulary.labels[label]]
        if model.recipe.prompt:
            parts = (part.replace("{}", classes[label]) for part in template.split("{group}"))
            text, token = group.join(parts), []
        return *token, *tokenizer.encode(text, add_special_tokens=False).ids

    names = [name.replace("_", " ") for name in groups.values()]
    if len({tokens(0, name) for name in names}) < len(names):
        raise UserError("Two groups have names that the model reads alike. Rename one of them.")
    prompts = [torch.tensor(tokens(y, name)) for name in names for y in range(len(classes))]
    padded = nn.utils.rnn.pad_sequence(prompts, batch_first=True, padding_value=PADDING)
    return Model(model, padded, list(groups))
