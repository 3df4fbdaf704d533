"""What every such classifier offers, and how one is loaded."""

import json
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from genvsdisc.data.rows import Ints, tidied
from genvsdisc.errors import UserError
from genvsdisc.metrics.roc import Floats
from genvsdisc.metrics.transforms import exposed

ABOUT = "genvsdisc.json"  # in an exported folder
FORMAT = 1
CHUNK = 512  # texts between two reports of progress
# By name, since all but the first import torch.
KINDS = {"linear": "linear:Linear", "stock": "stock:Stock", "paradigm": "paradigm:Exported"}
WAY_ON = "Score the rows with your own code, and give the scores to `genvsdisc attack`."

Text = str | tuple[str, str]  # or a pair of texts


@dataclass(frozen=True)
class Given:
    """What the user says of a model's training, where its own files do not."""

    tokenizer: str | None = None
    max_length: int | None = None
    labels: Sequence[str] | None = None  # in the order of its logits


NOTHING_GIVEN = Given()


@dataclass(frozen=True)
class Answers:
    logits: Floats  # (N, K)
    prediction: Ints  # (N,)
    n_tokens: Ints | None = None  # (N,) if the logits are log p(x, y), summed over tokens


def _is_pair(text: object) -> bool:
    return isinstance(text, tuple) and [type(side) for side in text] == [str, str]


class Classifier(ABC):
    labels: list[str]  # the classes, in the order of the probabilities' columns
    likelihood = "mean"  # how a generative model's scores become probabilities
    tidies = False  # it is ours, and so was trained on tidied texts, and on no pairs
    one_logit = False
    note = ""  # on how it is fed, for an audit's page

    @abstractmethod
    def _answers(self, texts: Sequence[Any]) -> Answers: ...

    def answers(
        self, texts: Iterable[Text], tell: Callable[[int], None] = lambda done: None
    ) -> Answers:
        """For an audit. A generative model's joint scores leak far more than its probabilities."""
        many = isinstance(texts, Iterable) and not isinstance(texts, str)
        listed = list(texts) if many else []
        pairs = not self.tidies and all(map(_is_pair, listed))
        if not many or not (pairs or all(isinstance(text, str) for text in listed)):
            raise UserError('Give a list of strings, as in predict(["a text"]).')
        if self.tidies:
            listed = [tidied(str(text)) for text in listed]
        if not listed:
            return Answers(np.empty((0, len(self.labels))), np.empty(0, dtype=np.int64))
        parts = []
        for first in range(0, len(listed), CHUNK):
            parts.append(vars(self._answers(listed[first : first + CHUNK])))
            tell(min(first + CHUNK, len(listed)))
        names = [name for name, values in parts[0].items() if values is not None]
        return Answers(**{name: np.concatenate([part[name] for part in parts]) for name in names})

    def probabilities(self, answers: Answers) -> Floats:
        shares: Floats = softmax(exposed(answers.logits, answers.n_tokens, self.likelihood), axis=1)
        return shares

    def predict(self, texts: Iterable[str]) -> list[str]:
        """Each text's class."""
        return [self.labels[index] for index in self.answers(texts).prediction]

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """(N, K), with a column for each of `labels`."""
        return self.probabilities(self.answers(texts))


def load(model: str | Path, given: Given = NOTHING_GIVEN) -> Classifier:
    """A folder from `genvsdisc export`; or a sequence classifier of `transformers`, or a LoRA
    adapter for one, in a folder or on the hub."""
    path = Path(str(model), ABOUT)
    try:
        about: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
        if about.get("format", FORMAT) != FORMAT:
            raise UserError(f"{model} was exported by a later genvsdisc. Update genvsdisc.")
        kind = pkgutil.resolve_name(f"{__package__}.{KINDS[about.get('kind', 'stock')]}")
        if about and given != NOTHING_GIVEN:
            raise UserError(
                f"{model} is an export, and knows how it is fed. Leave out --tokenizer, "
                "--max-length and --labels."
            )
        classifier: Classifier = kind.load(str(model), about, given)
        classifier.tidies = bool(about)
    except UserError:
        raise
    except Exception as error:  # the libraries that read its files share no base class
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UserError(
            f"Cannot load the model {model}: {cause}. Check its name, or export or save it again. "
            f"Otherwise: {WAY_ON}"
        ) from None
    return classifier
