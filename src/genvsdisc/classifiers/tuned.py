"""What the two kinds of fine-tuned `transformers` model share."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import torch
from torch import nn
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from genvsdisc.classifiers import checkpoint
from genvsdisc.classifiers.base import WAY_ON, Classifier, Given
from genvsdisc.data.rows import Answers
from genvsdisc.errors import UserError, cause_of
from genvsdisc.models.published import quietly
from genvsdisc.store.specs.references import Use
from genvsdisc.training import device as devices

LONGEST = 8192  # tokens. A longer text is refused, unless the length of training is known
HOME_MADE = ("PreTrainedTokenizerFast", "TokenizersBackend")
NO_LIMIT = 10**9
USE_TOKENIZER = "Name the one that it was trained with, by its folder or hub id, with --tokenizer."

Encoded = dict[str, Any]  # a row's tokens: all that a model needs to score it, or to train on it


def _require_folder(name: str) -> None:
    if checkpoint.is_absent_folder(name):
        raise UserError(f"There is no folder {name}. Check the path.")


def _tokenizer(source: str) -> Any:
    """Without its files, `transformers` would make up an empty one."""
    _require_folder(source)
    try:
        # For some types of model, AutoTokenizer would put its own in place of a home-made one.
        named = checkpoint.json_of(source, "tokenizer_config.json").get("tokenizer_class")
        loader: Any = PreTrainedTokenizerFast if named in HOME_MADE else AutoTokenizer
        tokenizer = loader.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # the libraries that read its files share no base class
        raise UserError(
            f"Cannot load a tokenizer from {source}: {cause_of(error)}. {USE_TOKENIZER}"
        ) from None
    needed = tokenizer.vocab_files_names.values()  # none for a tokenizer of bytes
    if needed and not any(checkpoint.file_of(source, name) for name in (*needed, "tokenizer.json")):
        raise UserError(f"{source} has no tokenizer. {USE_TOKENIZER}")
    return tokenizer


def positions(model: Any) -> int:
    """The most tokens that it can read. RoBERTa's positions start after its padding's."""
    stated = getattr(model.config.get_text_config(), "max_position_embeddings", None) or -1
    for name, table in model.named_modules():
        if name.endswith("position_embeddings") and isinstance(table, nn.Embedding):
            skipped = 0 if table.padding_idx is None else table.padding_idx + 1
            stated = min(stated, table.num_embeddings - skipped)
    return stated if stated > 0 else NO_LIMIT


class Tuned(Classifier):
    """Encoding is kept apart from scoring, so that a reference model is fed just as this one is."""

    is_tuned = True
    use: ClassVar[Use]

    def __init__(self, name: str, given: Given) -> None:
        _require_folder(name)
        self.name, self.adapted = name, checkpoint.base_of(name)
        self.model = checkpoint.load(name, self.use).to(devices.choose("auto")).eval()
        self.config = self.model.config.get_text_config()
        files = ("tokenizer_config.json", "tokenizer.json")
        borrowed = not any(checkpoint.file_of(name, file) for file in files)
        source = given.tokenizer or (self.adapted if self.adapted and borrowed else name)
        self.tokenizer = _tokenizer(source)
        # A tokenizer is saved with the settings of its last call. A base's tell nothing of ours.
        is_bases = source == self.adapted
        self.recorded = {} if is_bases else checkpoint.json_of(source, "tokenizer.json")

    @classmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        with quietly(), torch.random.fork_rng([]):
            return cls(folder, given)

    @abstractmethod
    def encoded(self, texts: Sequence[Any]) -> list[Encoded]: ...

    @staticmethod
    @abstractmethod
    def scored(model: Any, rows: Sequence[Encoded]) -> Answers: ...

    @staticmethod
    @abstractmethod
    def example(row: Encoded, label: int, *, answer_only: bool) -> dict[str, Any]:
        """The arguments with which a model gives its loss on the row."""

    def require_known(self, tokens: Iterable[int]) -> None:
        """A tokenizer may have more tokens than the model, as long as no text produces them."""
        if max(tokens, default=0) >= getattr(self.config, "vocab_size", NO_LIMIT):
            raise UserError(
                f"The tokenizer gives tokens that {self.name} does not have. {USE_TOKENIZER}"
            )

    @quietly()
    def _answers(self, texts: Sequence[Any]) -> Answers:
        rows = self.encoded(texts)
        try:
            return self.scored(self.model, rows)
        except (ValueError, IndexError, RuntimeError, AttributeError) as error:
            raise UserError(
                f"{self.name} fails on these texts: {cause_of(error)}. Check --tokenizer and "
                f"--max-length. Otherwise: {WAY_ON}"
            ) from None
