"""One of our own paradigms, with its tokenizer: as it is exported, and as it is loaded again."""

import json
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import AddedToken, Tokenizer, processors
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast

from genvsdisc.classifiers.base import Answers, Classifier, Given
from genvsdisc.data import tokens
from genvsdisc.data.rows import FRAME_TOKENS, Row, Vocabulary
from genvsdisc.models.paradigms import disc
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.models.published import quietly
from genvsdisc.store.folders import WEIGHTS, stored_spec
from genvsdisc.store.specs.training import ExtractSpec, TrainSpec
from genvsdisc.training import device as devices
from genvsdisc.training.creation import empty_model
from genvsdisc.training.state import weights_of


def _model(spec: TrainSpec, vocabulary: Vocabulary, folder: Path) -> Paradigm:
    model = empty_model(spec, folder, vocabulary)
    model.load_state_dict(weights_of(load_file(folder / WEIGHTS), None))
    model.limit_tokens(model.batch_tokens)
    return model.eval()


class Exported(Classifier):
    def __init__(self, folder: Path, about: dict[str, Any]) -> None:
        self.labels, self.likelihood = about["labels"], about["likelihood"]
        self.spec, self.temperature = TrainSpec(**about["spec"]), about.get("temperature", 1)
        self.draws = about.get("noise_draws")  # of a diffusion that answers with its likelihoods
        model = _model(self.spec, Vocabulary(**about["vocabulary"]), folder)
        self.model = model.to(devices.choose("auto"))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    @classmethod
    def load(cls, folder: str, about: dict[str, Any], given: Given) -> "Exported":
        with quietly(), torch.random.fork_rng([]):
            return cls(Path(folder), about)

    def _answers(self, texts: Sequence[str]) -> Answers:
        longest = self.model.vocabulary.max_length - FRAME_TOKENS
        encoded = self.tokenizer.encode_batch(list(texts), add_special_tokens=False)
        arrays = (np.array(text.ids[:longest], dtype=np.int64) for text in encoded)
        # A row's id seeds diffusion's noise, so the same text always gets the same answer.
        rows = [Row(zlib.crc32(array.tobytes()), array, 0) for array in arrays]
        if self.draws:
            found = self.model.scores(rows, ExtractSpec(noise_draws=self.draws))[self.spec.paradigm]
        else:
            found = self.model.served(rows)
        return Answers(found.logits / self.temperature, found.prediction, found.n_tokens)


@quietly()
def export(
    trained: Path, tokenized: Path, labels: list[str], temperature: float, target: Path
) -> dict[str, Any]:
    """Writes a stored model to `target`. Returns what `load` must be told."""
    spec, vocabulary = TrainSpec(**stored_spec(trained)), tokens.load(tokenized).vocabulary
    model = _model(spec, vocabulary, trained)
    if type(model) is disc.Model and not spec.recipe.defences("adapter"):
        _calibrated(_as_stock(model, labels), temperature).save_pretrained(target)
        _stock_tokenizer(tokenized, vocabulary).save_pretrained(target)
        return {"kind": "stock"}
    for path in (trained / WEIGHTS, *trained.glob("config.json"), tokenized / "tokenizer.json"):
        shutil.copyfile(path, target / path.name)
    stated = json.loads(spec.model_dump_json(exclude_defaults=True))
    about = {"spec": stated, "vocabulary": vars(vocabulary), "temperature": temperature}
    return {"kind": "paradigm"} | about


@torch.no_grad()
def _calibrated(stock: Any, temperature: float) -> Any:
    """The temperature goes into the last layer, so that `transformers` too gives our answers."""
    inside = set(stock.base_model.modules())
    outside = [
        part for part in stock.modules() if isinstance(part, nn.Linear) and part not in inside
    ]
    head = next(part for part in outside[::-1] if part.out_features == stock.config.num_labels)
    for parameter in head.parameters():
        parameter.div_(temperature)
    return stock


@torch.no_grad()
def _as_stock(model: disc.Model, labels: list[str]) -> Any:
    config: Any = model.backbone.config
    config.id2label, config.label2id = dict(enumerate(labels)), {y: k for k, y in enumerate(labels)}
    if model.general is not None:
        return model.general.stock
    config._attn_implementation, config.pad_token_id = None, model.vocabulary.mask
    stock = AutoModelForSequenceClassification.from_config(config)
    stock.base_model.load_state_dict(model.backbone.state_dict())
    head = model.classifier
    if not model.causal:
        stock.classifier.load_state_dict(head.state_dict())
        return stock
    # GPT-2's head has no bias, so that moves into the norm before it: W (h + W⁺ b) = W h + b.
    stock.score.weight.copy_(head.weight)
    stock.base_model.ln_f.bias += head.weight.pinverse() @ head.bias
    return stock


def _stock_tokenizer(tokenized: Path, ids: Vocabulary) -> Any:
    """It frames and cuts a text as we do. Our added tokens keep their ids."""
    tokenizer = Tokenizer.from_file(str(tokenized / "tokenizer.json"))
    names = [f"<|genvsdisc_{index}|>" for index in range(ids.tokenizer_size, ids.size)]
    tokenizer.add_special_tokens([AddedToken(name, normalized=False) for name in names])
    start, separator = names[:2]
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{start} $A {separator}",
        special_tokens=[(start, ids.start), (separator, ids.separator)],
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=names[-1],
        model_max_length=ids.max_length - FRAME_TOKENS + 2,
        model_input_names=["input_ids", "attention_mask"],
    )
