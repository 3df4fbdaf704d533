"""Loads a sequence classifier or a causal model of `transformers`, or a LoRA adapter for one, or
refuses it.

A model that is loaded wrongly looks private. So every weight in its files must be used, and none
may be made up. No pickle is read, and no code of the model's own is run.
"""

import json
import shlex
from collections.abc import Collection
from copy import deepcopy
from pathlib import Path
from typing import Any

from safetensors import safe_open
from transformers.utils.hub import cached_file

from genvsdisc.classifiers.base import WAY_ON
from genvsdisc.data.model_ids import SHARD_INDEX, WEIGHTS, shards_of
from genvsdisc.errors import UserError, listed
from genvsdisc.models.published import AUTO, config_of, from_pretrained, uses_of
from genvsdisc.store.specs.references import Use

ADAPTER_WEIGHTS, IN_ADAPTER = "adapter_model.safetensors", "base_model.model."
KINDS = {"classifier": "sequence classifier", "causal": "causal language model"}
HEADS = (
    "classifier",
    "classifier.out_proj",
    "classification_head.out_proj",
    "logits_proj",
    "score",
)


def file_of(model: str, name: str) -> Path | None:
    path = cached_file(
        model,
        name,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
    return Path(path) if path else None


def json_of(model: str, name: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    path = file_of(model, name)
    values: dict[str, Any] = json.loads(path.read_bytes()) if path else {}
    return values


def is_absent_folder(name: str) -> bool:
    """It is written as a path, and not as a hub id."""
    return not Path(name).is_dir() and (name.count("/") > 1 or name.startswith((".", "/", "~")))


def base_of(model: str) -> str | None:
    """The model that an adapter was trained on, or None if this is no adapter."""
    if not (adapter := json_of(model, "adapter_config.json")):
        return None
    base = str(adapter["base_model_name_or_path"])
    if is_absent_folder(base):
        raise UserError(
            f"{model} is an adapter for {base}, and there is no such folder. Correct "
            "base_model_name_or_path in its adapter_config.json."
        )
    return base


def load(model: str, use: Use) -> Any:
    if any(file_of(model, name) for name in ("config_setfit.json", "model_head.pkl")):
        raise UserError(
            f"{model} is a SetFit model. Its head is a pickle, and pickles are never read. {WAY_ON}"
        )
    base = base_of(model)
    _require_use(model, use)
    loaded = _adapted(model, base, use) if base else _whole(model, use)
    kind, several = loaded.config.problem_type, loaded.config.num_labels > 1
    if kind == "regression" or (kind == "multi_label_classification" and several):
        raise UserError(
            f"{model} was trained for {kind}, so its outputs are not the logits of one choice "
            f"among classes. {WAY_ON}"
        )
    return loaded


def _require_use(model: str, use: Use) -> None:
    task = json_of(model, "adapter_config.json").get("task_type")
    saved_by = "".join(json_of(model, "config.json").get("architectures") or [])
    if task:
        is_causal, is_classifier = task == "CAUSAL_LM", task == "SEQ_CLS"
    else:
        is_causal = saved_by.endswith(("CausalLM", "LMHeadModel")) and not base_of(model)
        is_classifier = saved_by.endswith("SequenceClassification")
    if use == "classifier" and is_causal:
        raise UserError(
            f"{model} is a causal language model. Give the template that it was tuned on, as in "
            f"--prompt 'Review: {{text}}\\nSentiment: {{label}}'. Otherwise: {WAY_ON}"
        )
    if use == "causal" and is_classifier:
        raise UserError(f"{model} is a sequence classifier, and needs no template. Omit --prompt.")


def config_in(model: str) -> Any:
    if not (stated := json_of(model, "config.json")):
        if inner := sorted({str(path.parent) for path in Path(model).glob("*/*config.json")}):
            raise UserError(f"{model} is no model, but holds some. Name one: {listed(inner)}")
        raise UserError(
            f"Cannot find the config.json of {model}. Check the name and the connection. For a "
            f"model that is not of transformers: {WAY_ON}"
        )
    return config_of(stated)


def _require_safetensors(model: str) -> None:
    if file_of(model, WEIGHTS):
        return
    if index := file_of(model, SHARD_INDEX):
        shards_of(index)  # refuses one that lists a pickle
        return
    code = (
        "from transformers import AutoModelForSequenceClassification as Model; "
        f'Model.from_pretrained({json.dumps(model)}).save_pretrained("converted-model")'
    )
    raise UserError(
        f"{model} has no {WEIGHTS}, and pickles are never read. If you trust it, convert it: "
        f"python -c {shlex.quote(code)}\nThen give --model converted-model --tokenizer "
        f"{shlex.quote(model)}, or give its scores to `genvsdisc attack`."
    )


def _require_exact(model: str, use: Use, absent: Collection[str], unused: Collection[str]) -> None:
    if absent:
        raise UserError(
            f"{model} is no trained {KINDS[use]} as transformers builds it: it lacks "
            f"weights such as {min(absent)}. If they were trained, save the whole model again; an "
            f"adapter needs them in its modules_to_save. If it has a head of its own: {WAY_ON}"
        )
    if unused:
        raise UserError(
            f"{model} has weights that would go unused, such as {min(unused)}, so its answers "
            f"would not be those that it was trained to give. {WAY_ON}"
        )


def _whole(model: str, use: Use) -> Any:
    config = config_in(model)
    if use == "causal" and use not in uses_of(config):
        raise UserError(f"{model} is no causal language model, so --prompt does not fit. {WAY_ON}")
    stated = config.architectures or []
    _require_safetensors(model)
    loaded, absent, unused = from_pretrained(AUTO[use], model, config)
    ours = type(loaded).__name__
    if ours in stated:  # this class itself once built a pooler that it never ran
        unused = {name for name in unused if f"{loaded.base_model_prefix}.pooler." not in name}
    _require_exact(model, use, absent, unused)
    if stated and ours not in stated:
        raise UserError(
            f"{model} was saved by the class {stated[0]}, which may answer otherwise than {ours}. "
            f"If it differs only in its loss, name {ours} under `architectures` in config.json. "
            f"Otherwise: {WAY_ON}"
        )
    return loaded


def untuned(base: str, config: Any, use: Use) -> tuple[Any, set[str]]:
    """The base in the shape of `config`, and the weights that are new, such as a head. It has its
    own vocabulary: tokens that were added in tuning come after those."""
    config = deepcopy(config)
    text, usual = config.get_text_config(), config_in(base).get_text_config()
    pad, text.vocab_size = getattr(text, "pad_token_id", None), usual.vocab_size
    text.pad_token_id = getattr(usual, "pad_token_id", None)
    _require_safetensors(base)
    loaded, absent, _ = from_pretrained(AUTO[use], base, config)  # its old head is unused
    loaded.config.get_text_config().pad_token_id = pad
    return loaded, absent


def _adapter_config(model: str, base: str, shapes: dict[str, list[int]]) -> Any:
    """An adapter states neither its classes nor its padding token. A config.json beside it does.
    Without one, its head tells how many classes there are."""
    beside = file_of(model, "config.json")
    config = config_in(model if beside else base)
    heads = tuple(f".{name}.weight" for name in HEADS)
    classes = next((shape[0] for name, shape in shapes.items() if name.endswith(heads)), None)
    if classes is not None and classes != config.num_labels:
        config.id2label = {index: f"LABEL_{index}" for index in range(classes)}
    return config


def _adapted(model: str, base: str, use: Use) -> Any:
    from peft import PeftModel, get_peft_model_state_dict

    if not (weights := file_of(model, ADAPTER_WEIGHTS)):
        raise UserError(f"{model} has no {ADAPTER_WEIGHTS}, and pickles are never read. {WAY_ON}")
    with safe_open(weights, framework="pt") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    config = _adapter_config(model, base, shapes)
    loaded, absent = untuned(base, config, use)
    words = loaded.get_input_embeddings()
    table = next(name for name, part in loaded.named_modules() if part is words)
    saved = [shapes.get(f"{IN_ADAPTER}{table}{part}.weight") for part in ("", ".base_layer")]
    if shape := next(filter(None, saved), None):
        loaded.resize_token_embeddings(shape[0], mean_resizing=False)
    adapted = PeftModel.from_pretrained(loaded, model)
    needed = set(get_peft_model_state_dict(adapted, save_embedding_layers=False))
    whole = set(adapted.state_dict())
    absent = {name for name in absent if IN_ADAPTER + name not in shapes}
    _require_exact(model, use, absent | (needed - set(shapes)), set(shapes) - needed - whole)
    return adapted
