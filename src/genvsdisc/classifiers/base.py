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

from genvsdisc.attacks.transforms import exposed
from genvsdisc.data.rows import Ints
from genvsdisc.errors import UserError
from genvsdisc.metrics.roc import Floats

ABOUT = "genvsdisc.json"  # in an exported folder
FORMAT = 1
CHUNK = 512  # texts between two reports of progress
# By name, since all but the first import torch.
KINDS = {"linear": "linear:Linear", "stock": "stock:Stock", "paradigm": "paradigm:Exported"}


@dataclass(frozen=True)
class Answers:
    logits: Floats  # (N, K)
    prediction: Ints  # (N,)
    n_tokens: Ints | None = None  # (N,) if the logits are log p(x, y), summed over tokens


class Classifier(ABC):
    labels: list[str]  # the classes, in the order of the probabilities' columns
    likelihood = "mean"  # how a generative model's scores become probabilities

    @abstractmethod
    def _answers(self, texts: Sequence[str]) -> Answers: ...

    def answers(
        self, texts: Iterable[str], tell: Callable[[int], None] = lambda done: None
    ) -> Answers:
        """For an audit. A generative model's joint scores leak far more than its probabilities."""
        many = isinstance(texts, Iterable) and not isinstance(texts, str)
        listed = list(texts) if many else []
        if not many or not all(isinstance(text, str) for text in listed):
            raise UserError('Give a list of strings, as in predict(["a text"]).')
        listed = [text.replace("\r\n", "\n").strip() for text in listed]  # as a file is read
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


def load(model: str | Path) -> Classifier:
    """A folder from `genvsdisc export`; or a sequence classifier of `transformers`, or a LoRA
    adapter for one, in a folder or on the hub."""
    path = Path(str(model), ABOUT)
    try:
        about: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
        if about.get("format", FORMAT) != FORMAT:
            raise UserError(f"{model} was exported by a later genvsdisc. Update genvsdisc.")
        kind = pkgutil.resolve_name(f"{__package__}.{KINDS[about.get('kind', 'stock')]}")
        classifier: Classifier = kind.load(str(model), about)
    except UserError:
        raise
    except Exception as error:  # the libraries that read its files share no base class
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UserError(
            f"Cannot load the model {model}: {cause}. Check its name, or export or save it again. "
            "Its weights must be safetensors: pickles are never read, nor a model's own code run."
        ) from None
    return classifier
