"""How a published model's configuration and weights are read. No pickle is, and no code is run."""

import json
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    logging,
)
from transformers.models.auto.modeling_auto import (
    MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES,
)

from genvsdisc.errors import UserError
from genvsdisc.store.specs.training import Architecture

AUTO: dict[str, Any] = {
    "classifier": AutoModelForSequenceClassification,
    "masked": AutoModelForMaskedLM,
    "causal": AutoModelForCausalLM,
}
# These could name code, a kernel on the hub, a pickle, or another file of settings.
UNSAFE_KEYS = (
    *("auto_map", "_implementation", "_implementation_internal", "transformers_weights"),
    "configuration_files",
)


class Published(Architecture):
    """The shape of a model on the general path, with its config.json. It enters no key."""

    stated: dict[str, Any]


@contextmanager
def quietly() -> Iterator[None]:
    """Without the library's reports and progress bars, whose settings are the whole process's."""
    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_no_bar)
    logging.set_verbosity_error()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _no_bar(make: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return make(*arguments, **options | {"disable": True})


def _safe(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _safe(item) for key, item in value.items() if not key.endswith(UNSAFE_KEYS)}


def config_of(stated: dict[str, Any]) -> Any:
    """It goes through a file, since only `from_pretrained` decodes every value and picks the class
    as the model's author had it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(_safe(stated)))
        try:
            return AutoConfig.from_pretrained(folder, trust_remote_code=False)
        except Exception:  # its checks share no base class
            raise UserError(
                f"transformers has no model of the type '{stated.get('model_type')}', or cannot "
                "read its config.json, and a model's own code is never run. Use another model, or "
                "give its scores to `genvsdisc attack`."
            ) from None


def from_pretrained(loader: Any, source: str | Path, config: Any) -> tuple[Any, set[str], set[str]]:
    """The model in FP32, the weights that its files lack, and those that it has no use for."""
    model, found = loader.from_pretrained(
        source,
        config=config,
        use_safetensors=True,
        dtype=torch.float32,
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # so that they can be named
        trust_remote_code=False,
    )
    absent = {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}
    return model, absent, set(found["unexpected_keys"])


def uses_of(config: Any) -> list[str]:
    """The keys of `AUTO` under which it can be fine-tuned."""
    if config.is_encoder_decoder or not hasattr(config, "vocab_size"):
        return []
    masked = config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    uses = {
        "classifier": config.model_type in MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES,
        "masked": masked,
        "causal": config.model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not masked,
    }
    return [use for use, possible in uses.items() if possible]


def describe(stated: dict[str, Any]) -> dict[str, Any]:
    """What planning may know of a model: its uses, and its shape as a size under `models`."""
    config = config_of(stated)
    names = {"layers": "num_hidden_layers", "width": "hidden_size", "heads": "num_attention_heads"}
    shape = {key: getattr(config, name, None) or 1 for key, name in names.items()}
    if not isinstance(shape["heads"], int) or shape["width"] % shape["heads"]:
        shape["heads"] = 1
    return {"uses": uses_of(config), "shape": shape}
