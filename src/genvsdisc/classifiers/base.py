"""What every classifier offers, whether it comes from the store, an export or the hub.

Each kind is a module of this package with a class `Model`. It is imported only when it is needed,
since most import torch.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from genvsdisc.classifiers.stored import is_stored, opened
from genvsdisc.data.rows import Answers, Floats, tidied
from genvsdisc.errors import UserError, cause_of
from genvsdisc.metrics.transforms import exposed
from genvsdisc.store import written

ABOUT = "genvsdisc.json"  # in a saved folder
FORMAT = 1
SHARED = ("labels", "likelihood", "temperature", "tidies")  # the attributes that it records
CHUNK = 512  # texts between two reports of progress
WAY_ON = "Score the rows with your own code, and give the scores to `genvsdisc attack`."

Text = str | tuple[str, str]  # or a pair of texts


@dataclass(frozen=True)
class Given:
    """What is known of a model's training, where its own files do not say."""

    tokenizer: str | None = None
    max_length: int | None = None
    labels: Sequence[str] | None = None  # in the order of its logits
    prompt: str | None = None  # if it is a causal language model


NOTHING_GIVEN = Given()


def _is_pair(text: object) -> bool:
    return isinstance(text, tuple) and [type(side) for side in text] == [str, str]


class Classifier(ABC):
    labels: list[str]  # the classes, in the order of the probabilities' columns
    likelihood = "mean"  # how a generative model's scores become probabilities
    temperature = 1.0  # its logits are divided by this
    tidies = True  # it was trained on tidied texts
    takes_pairs = False
    is_tuned = False  # it is a model of transformers, which may have a public base
    one_logit = False
    only_probabilities = False  # its logits are their logarithms
    has_rare_terms = False
    names_groups = False  # its weights hold the names of its training rows' groups
    note = ""  # on how it is fed, for an audit's page

    @classmethod
    @abstractmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        """From what `_write` wrote and returned."""

    @abstractmethod
    def _write(self, folder: Path) -> dict[str, Any]:
        """Writes its files, and returns what else `read` must be told."""

    @abstractmethod
    def _answers(self, texts: Sequence[Any]) -> Answers: ...

    def answers(
        self, texts: Iterable[Text], tell: Callable[[int], None] = lambda done: None
    ) -> Answers:
        """For an audit. A generative model's joint scores leak far more than its probabilities."""
        many = isinstance(texts, Iterable) and not isinstance(texts, str)
        listed = list(texts) if many else []
        pairs = self.takes_pairs and not self.tidies and all(map(_is_pair, listed))
        if not many or not (pairs or all(isinstance(text, str) for text in listed)):
            raise UserError('Give a list of strings, as in predict(["a text"]).')
        if self.tidies:
            listed = [tidied(str(text)) for text in listed]
        if not listed:
            return Answers(np.empty((0, len(self.labels))), np.empty(0, dtype=np.int64))
        # Texts of like length are answered together, since they can then share batches.
        order = np.argsort([len("".join(text)) for text in listed], kind="stable")
        parts, places = [], order.argsort()
        for first in range(0, len(listed), CHUNK):
            parts.append(vars(self._answers([listed[i] for i in order[first : first + CHUNK]])))
            tell(min(first + CHUNK, len(listed)))
        names = [name for name, values in parts[0].items() if values is not None]
        found = Answers(**{k: np.concatenate([part[k] for part in parts])[places] for k in names})
        return replace(found, logits=found.logits / self.temperature)

    def probabilities(self, answers: Answers) -> Floats:
        shares: Floats = softmax(exposed(answers.logits, answers.n_tokens, self.likelihood), axis=1)
        return shares

    def predict(self, texts: Iterable[Text]) -> list[str]:
        """Each text's class."""
        return [self.labels[index] for index in self.answers(texts).prediction]

    def predict_proba(self, texts: Iterable[Text]) -> Floats:
        """(N, K), with a column for each of `labels`."""
        return self.probabilities(self.answers(texts))

    def write(self, folder: Path) -> str:
        """Into a folder that exists. Returns the kind that it will be loaded as."""
        about = {"format": FORMAT, "kind": type(self).__module__.rpartition(".")[2]}
        about |= {name: getattr(self, name) for name in SHARED} | self._write(folder)
        (folder / ABOUT).write_text(json.dumps(about, indent=1))
        return str(about["kind"])

    def save(
        self, folder: str | Path, *, private: bool = True, card: Callable[[str], str] | None = None
    ) -> None:
        """To a new or empty folder, from which `load` gives the same answers. `card` gives the
        text of a README.md, for the kind that is saved."""
        if self.has_rare_terms:
            raise UserError(
                "This model's vocabulary may hold rare words of your rows, so it is not saved. "
                "Audit its file again, and export that audit."
            )
        with written.new_folder(Path(folder), private=private) as draft:
            kind = self.write(draft)
            if card:
                (draft / "README.md").write_text(card(kind), "utf-8")


class Fitted(Classifier):
    """A head on fixed features, which an audit computes only once."""

    weights: dict[str, Floats]  # see `heads`

    @abstractmethod
    def features(self, texts: Sequence[str]) -> Any: ...

    @abstractmethod
    def answers_of(self, features: Any) -> Answers:
        """Before the temperature."""

    def _answers(self, texts: Sequence[str]) -> Answers:
        return self.answers_of(self.features(texts))


def kind_of(name: str) -> type[Classifier]:
    kind: type[Classifier] = import_module(f"{__package__}.{name}").Model
    return kind


def load(model: str | Path, given: Given = NOTHING_GIVEN) -> Classifier:
    """A saved classifier; a model's folder in the store; or a sequence classifier or a causal model
    of `transformers`, or a LoRA adapter for one, in a folder or on the hub."""
    source, path = str(model), Path(str(model), ABOUT)
    try:
        about: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
        if about.get("format", FORMAT) != FORMAT:
            raise UserError(f"{model} was exported by a later genvsdisc. Update genvsdisc.")
        if (
            path.with_name("audit.json").exists()
            and not about
            and not path.with_name("config.json").exists()
        ):
            raise UserError(
                f"{model} is an audit. Export its model first: genvsdisc export {model} DIR"
            )
        in_store = not about and is_stored(path.parent)
        if (about or in_store) and given != NOTHING_GIVEN:
            raise UserError(
                f"{model} is one of ours, and knows how it is fed. Leave out --tokenizer, "
                "--max-length, --labels and --prompt."
            )
        if in_store:
            source, about, tokenizer = opened(path.parent)
            given = Given(tokenizer)
        kind = about.get("kind", "stock" if given.prompt is None else "prompted")
        classifier = kind_of(kind).read(source, about, given)
    except UserError:
        raise
    except Exception as error:  # the libraries that read its files share no base class
        raise UserError(
            f"Cannot load the model {model}: {cause_of(error)}. Check its name, or export or save "
            f"it again. Otherwise: {WAY_ON}"
        ) from None
    classifier.tidies = bool(about)
    vars(classifier).update({k: about[k] for k in (*SHARED, "has_rare_terms") if k in about})
    return classifier
