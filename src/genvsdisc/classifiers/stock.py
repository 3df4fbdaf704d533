"""A sequence classifier of `transformers`, or a LoRA adapter for one. No pickle is read, and no
code of the model's own is run."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import safe_open
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils.hub import cached_file

from genvsdisc.classifiers.base import Answers, Classifier
from genvsdisc.data.model_ids import SHARD_INDEX, WEIGHTS, shards_of
from genvsdisc.errors import UserError
from genvsdisc.models.backbones.general import config_of
from genvsdisc.training import device as devices

BATCH_TOKENS = 4096
LONGEST = 4096  # tokens of a text, if the model states no limit
NO_CODE: dict[str, Any] = {"trust_remote_code": False}


def _file(model: str, name: str) -> str | None:
    return cached_file(
        model,
        name,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )


def _stated(model: str) -> dict[str, Any]:
    if not (path := _file(model, "config.json")):
        raise UserError(
            f"Cannot find the config.json of {model}. Check the name and the connection."
        )
    values: dict[str, Any] = json.loads(Path(path).read_bytes())
    return values


def _whole(model: str, id2label: dict[int, str] | None = None) -> tuple[Any, set[str]]:
    config = config_of(_stated(model))
    config.id2label = id2label or config.id2label
    if not _file(model, WEIGHTS) and (index := _file(model, SHARD_INDEX)):
        shards_of(Path(index))  # refuses one that lists a pickle
    loaded, found = AutoModelForSequenceClassification.from_pretrained(
        model,
        config=config,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        **NO_CODE,
    )
    return loaded, set(found["missing_keys"])


def _adapted(model: str, base: str) -> tuple[Any, set[str]]:
    """An adapter states no classes. They are those of a config.json beside it, or of its head."""
    from peft import PeftModel

    if not (weights := _file(model, "adapter_model.safetensors")):
        raise UserError(f"{model} has no adapter_model.safetensors, and pickles are never read.")
    with safe_open(weights, framework="pt") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    heads = tuple(f".{name}.weight" for name in ("classifier", "classifier.out_proj", "score"))
    classes = next((shape[0] for name, shape in shapes.items() if name.endswith(heads)), None)
    id2label = config_of(_stated(model if _file(model, "config.json") else base)).id2label
    if classes not in (None, len(id2label)):
        id2label = {index: f"LABEL_{index}" for index in range(classes or 0)}
    loaded, absent = _whole(base, id2label)
    absent = {name for name in absent if f"base_model.model.{name}" not in shapes}
    return PeftModel.from_pretrained(loaded, model), absent


class Stock(Classifier):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.device, config = devices.set_up("auto"), model.config
        self.model, self.tokenizer = model.to(self.device).eval(), tokenizer
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        if len(self.labels) == 1:  # one logit, for the second of two classes
            self.labels = ["0", "1"]
        positions = getattr(config, "max_position_embeddings", LONGEST)
        self.longest = tokenizer.model_max_length
        if self.longest > min(positions, LONGEST):  # RoBERTa's first two positions are not used
            self.longest = min(positions - 2, LONGEST)

    @classmethod
    def load(cls, model: str, about: dict[str, Any]) -> "Stock":
        if not Path(model).is_dir() and (model.count("/") > 1 or model.startswith((".", "/"))):
            raise UserError(f"There is no folder {model}. Check the path.")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with_tokenizer = model
        if adapter := _file(model, "adapter_config.json"):
            base = json.loads(Path(adapter).read_bytes())["base_model_name_or_path"]
            loaded, absent = _adapted(model, base)
            with_tokenizer = model if _file(model, "tokenizer_config.json") else base
        else:
            loaded, absent = _whole(model)
        if absent:
            raise UserError(
                f"{model} is no trained sequence classifier: it lacks weights such as "
                f"{min(absent)}. To fine-tune it on your file, use: genvsdisc audit FILE "
                "--pretrained MODEL"
            )
        kind, several = loaded.config.problem_type, loaded.config.num_labels > 1
        if kind == "regression" or (kind == "multi_label_classification" and several):
            raise UserError(
                f"{model} is for {loaded.config.problem_type}. Give a model that picks one class."
            )
        tokenizer = AutoTokenizer.from_pretrained(with_tokenizer, **NO_CODE)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers made up an empty one
            raise UserError(f"{model} has no tokenizer. Save it there, with save_pretrained.")
        if len(tokenizer) > loaded.get_input_embeddings().weight.shape[0]:
            raise UserError(f"{model} has fewer words than its tokenizer. Save its own with it.")
        return cls(loaded, tokenizer)

    @torch.no_grad()
    def _answers(self, texts: Sequence[str]) -> Answers:
        """Texts of one length share a batch, so the model needs no padding token."""
        encoded = self.tokenizer(list(texts), truncation=True, max_length=self.longest)
        ids = [tokens or [self.tokenizer.eos_token_id or 0] for tokens in encoded["input_ids"]]
        lengths, logits = np.array(list(map(len, ids))), np.zeros((len(ids), len(self.labels)))
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            # Without a padding token, a causal classifier refuses more than one text.
            size = 1 if self.model.config.pad_token_id is None else max(1, BATCH_TOKENS // length)
            for batch in np.split(rows, range(size, len(rows), size)):
                inputs = torch.tensor([ids[row] for row in batch], device=self.device)
                found = self.model(input_ids=inputs, attention_mask=torch.ones_like(inputs)).logits
                logits[batch, -found.shape[1] :] = found.cpu().numpy()
        return Answers(logits, logits.argmax(1))
