"""One of our own paradigms, with its tokenizer."""

import json
import shutil
import zlib
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from tokenizers import AddedToken, Tokenizer, processors
from torch import nn
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast

from genvsdisc.classifiers.base import Classifier, Given
from genvsdisc.data.origin import tokenizer_text
from genvsdisc.data.rows import FRAME_TOKENS, Answers, Row, Vocabulary
from genvsdisc.models.paradigms import disc
from genvsdisc.models.published import quietly
from genvsdisc.store.folders import WEIGHTS
from genvsdisc.store.specs.training import ExtractSpec, TrainSpec
from genvsdisc.training import device as devices
from genvsdisc.training.creation import stored_model


class Model(Classifier):
    def __init__(self, folder: Path, about: dict[str, Any], tokenizer: Path) -> None:
        self.folder, self.spec = folder, TrainSpec(**about["spec"])
        self.names_groups = bool(self.spec.recipe.group_prompt)
        self.draws = about.get("noise_draws")  # of a diffusion that answers with its likelihoods
        self.model = stored_model(self.spec, folder, Vocabulary(**about["vocabulary"]))
        self.model.to(devices.choose("auto")).limit_tokens(self.model.batch_tokens)
        self.tokenizer = Tokenizer.from_str(tokenizer_text(tokenizer))

    @classmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        with quietly(), torch.random.fork_rng([]):
            return cls(Path(folder), about, Path(given.tokenizer or f"{folder}/tokenizer.json"))

    def _answers(self, texts: Sequence[str]) -> Answers:
        longest = self.model.vocabulary.max_length - FRAME_TOKENS
        encoded = self.tokenizer.encode_batch(list(texts), add_special_tokens=False)
        arrays = (np.array(text.ids[:longest], dtype=np.int64) for text in encoded)
        # A row's id seeds diffusion's noise, so the same text always gets the same answer.
        rows = [Row(zlib.crc32(array.tobytes()), array, 0) for array in arrays]
        if self.draws:
            return self.model.scores(rows, ExtractSpec(noise_draws=self.draws))[self.spec.paradigm]
        return self.model.served(rows)

    @quietly()
    def _write(self, folder: Path) -> dict[str, Any]:
        """A plain `disc` is written as `transformers` has it."""
        vocabulary = self.model.vocabulary
        if type(self.model) is disc.Model and not self.spec.recipe.defences("adapter"):
            stock = _as_stock(deepcopy(self.model).cpu(), self.labels)
            _calibrated(stock, self.temperature).save_pretrained(folder)
            _stock_tokenizer(deepcopy(self.tokenizer), vocabulary).save_pretrained(folder)
            return {"kind": "stock", "temperature": 1}
        for path in (self.folder / WEIGHTS, *self.folder.glob("config.json")):
            shutil.copyfile(path, folder / path.name)
        self.tokenizer.save(str(folder / "tokenizer.json"))
        spec = json.loads(self.spec.model_dump_json(exclude_defaults=True))
        return {"spec": spec, "vocabulary": vars(vocabulary), "noise_draws": self.draws}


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


def _stock_tokenizer(tokenizer: Tokenizer, ids: Vocabulary) -> Any:
    """It frames and cuts a text as we do. Our added tokens keep their ids."""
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
