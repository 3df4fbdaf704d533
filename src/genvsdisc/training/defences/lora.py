"""LoRA (Hu et al. 2022): the pretrained model is frozen, and each matrix of its layers gains a
trained term of low rank."""

from collections.abc import Sequence

from peft import LoraConfig, inject_adapter_in_model
from torch import nn
from transformers.pytorch_utils import Conv1D

from genvsdisc.models.paradigms import disc
from genvsdisc.models.paradigms.base import Paradigm


def adapt(model: Paradigm, prompts: Sequence[Sequence[int]]) -> Paradigm:
    assert model.recipe.lora is not None
    rank = model.recipe.lora.rank
    matrices = {part for part in model.layers.modules() if isinstance(part, nn.Linear | Conv1D)}
    config = LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=[name for name, part in model.named_modules() if part in matrices],
        fan_in_fan_out=any(isinstance(part, Conv1D) for part in matrices),
    )
    pretrained = set(model.backbone.base_model.parameters())
    head = [p for name, p in model.named_parameters() if p not in pretrained or "pooler" in name]
    inject_adapter_in_model(config, model)
    if isinstance(model, disc.Model):  # a classifier's head is new, so it must be trained
        for parameter in head:
            parameter.requires_grad_(True)
    return model
