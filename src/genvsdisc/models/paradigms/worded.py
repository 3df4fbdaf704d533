"""`ar` and `par` for a pretrained model, which reads and writes its label as words. A new label
token would mean nothing to it until it had seen far more than a few hundred rows.

    ar:   [start] prompt of the class, text [separator]
    par:  [start] text, prompt of the class
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np
import torch
from torch import Tensor

from genvsdisc.data.rows import Answers, Floats, Ints, Row
from genvsdisc.errors import UserError
from genvsdisc.models.kernels.packing import Example
from genvsdisc.models.paradigms import ar
from genvsdisc.models.paradigms.base import Paradigm, join
from genvsdisc.models.paradigms.causal import Causal, next_tokens
from genvsdisc.models.prior import balancing, fitted_log_prior
from genvsdisc.store.specs.training import ExtractSpec

Prompts = Sequence[Sequence[int]]  # each class's tokens


class Worded(Causal):
    def __init__(self, model: Causal, prompts: Prompts) -> None:
        Paradigm.__init__(self, model.recipe, model.vocabulary)
        self.decoder = model.decoder
        if len(set(map(tuple, prompts))) < len(prompts):
            raise UserError(
                "Two classes have names that the pretrained model reads alike. Rename one of them."
            )
        self.prompts = [np.array(tokens, dtype=np.int64) for tokens in prompts]
        # Room for the longest text and its prompt, within what the model takes.
        most = getattr(self.backbone.config, "max_position_embeddings", 10**9)
        self.longest_text = most - max(map(len, prompts)) - 1
        if self.longest_text < 1:
            raise UserError(f"The model takes {most} tokens. Shorten the prompt or the names.")

    def _text(self, row: Row) -> Ints:
        return row.tokens[: self.longest_text]


class Ar(Worded, ar.Model):
    """log p(x, y) = log p(x | prompt of y) + log p(y). Some prompts make any text likelier than
    others do, so the prior is fitted on the validation rows, which removes that bias too."""

    log_prior: Tensor
    fits_prior = True

    def __init__(self, model: Causal, prompts: Prompts) -> None:
        super().__init__(model, prompts)
        classes = self.vocabulary.classes
        self.register_buffer("log_prior", torch.full((classes,), -np.log(classes)))

    def _framed(self, row: Row, label: int) -> Example:
        ids, prompt, text = self.vocabulary, self.prompts[label], self._text(row)
        targets = join(text, ids.separator)
        where = len(prompt) + np.arange(len(targets))
        tokens = join(ids.start, prompt, text)
        return Example(tokens, where, targets, np.ones(len(targets)), mass=len(targets))

    def _prior(self) -> Floats:
        return self.log_prior.cpu().double().numpy()

    def classify(self, rows: Sequence[Row]) -> Floats:
        return super().classify(rows) + self._prior()

    def served(self, rows: Sequence[Row]) -> Answers:
        logits = self.classify(rows)
        n_tokens = np.array([len(self._text(row)) + 1 for row in rows])
        return Answers(logits, logits.argmax(1), n_tokens)

    def fit_prior(self, logits: Floats, labels: Ints) -> Floats:
        likelihoods = logits - self._prior()
        weights = balancing(labels) if self.recipe.prior == "uniform" else np.ones(len(labels))
        self.log_prior.copy_(torch.tensor(fitted_log_prior(likelihoods, labels, weights)))
        return likelihoods + self._prior()


class Par(Worded):
    """The prompts begin alike, with a cue, and then each spells its class. `par` exposes
    log p(spelling | text, cue), and `par_kpass` adds log p(text, cue) to that.

    Spellings that differ only in their last token share a pass, so names of one token need one.
    """

    def __init__(self, model: Causal, prompts: Prompts) -> None:
        prompts = [list(tokens) for tokens in prompts]
        # Otherwise "card" would always be likelier than "card arrival".
        if any(a != b and b[: len(a)] == a for a, b in permutations(prompts, 2)):
            prompts = [[*tokens, model.vocabulary.separator] for tokens in prompts]
        super().__init__(model, prompts)
        alike = [len(set(tokens)) == 1 for tokens in zip(*prompts, strict=False)]
        self.cue_length = alike.index(False)
        self.stems: dict[tuple[int, ...], list[int]] = defaultdict(list)  # the classes of each pass
        for label, tokens in enumerate(prompts):
            self.stems[tuple(tokens[:-1])].append(label)

    @property
    def passes_to_classify(self) -> int:
        return len(self.stems)

    def example(self, row: Row, rng: np.random.Generator) -> Example:
        prompt = self.prompts[row.label]
        example = next_tokens(join(self.vocabulary.start, self._text(row), prompt))
        example.weights[self.cue_length - len(prompt) :] = self.recipe.label_weight
        return example

    def _log_probabilities(self, rows: Sequence[Row], *, with_text: bool) -> tuple[Floats, Floats]:
        """Of each spelling, (N, K), and `with_text` of the text and the cue, (N,)."""
        spelt, texts = np.zeros((len(rows), len(self.prompts))), np.zeros(len(rows))
        for stem, labels in self.stems.items():
            endings = np.array([self.prompts[label][-1] for label in labels])
            examples = []
            for row in rows:
                tokens = join(self.vocabulary.start, self._text(row), np.array(stem, np.int64))
                first = 0 if with_text else len(self._text(row)) + self.cue_length
                last = len(tokens) - 1
                where = join(np.arange(first, last), np.full(len(endings), last))
                targets = join(tokens[first + 1 :], endings)
                examples.append(Example(tokens, where, targets, np.ones(len(targets))))
            losses = self.map_batches(examples, self.decoder.losses).numpy()
            ends = np.cumsum([len(example.targets) for example in examples])
            for index, own in enumerate(np.split(-losses, ends[:-1])):
                ending = len(own) - len(endings)
                spelling = ending - (len(stem) - self.cue_length)
                spelt[index, labels] = own[spelling:ending].sum() + own[ending:]
                texts[index] += own[:spelling].sum()
            with_text = False  # it is the same in every pass
        return spelt, texts

    def classify(self, rows: Sequence[Row]) -> Floats:
        return self._log_probabilities(rows, with_text=False)[0]

    def scores(self, rows: Sequence[Row], spec: ExtractSpec) -> dict[str, Answers]:
        spelt, texts = self._log_probabilities(rows, with_text=True)
        prediction = spelt.argmax(1)
        n_tokens = np.array([len(self._text(row)) + self.cue_length + 1 for row in rows])
        return {
            "par": Answers(spelt, prediction),
            "par_kpass": Answers(spelt + texts[:, None], prediction, n_tokens),
        }


def worded(model: Paradigm, prompts: Prompts) -> Paradigm:
    assert isinstance(model, Causal)
    return Ar(model, prompts) if isinstance(model, ar.Model) else Par(model, prompts)
