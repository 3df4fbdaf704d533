"""A chat model run by `transformers`, decoded greedily."""

from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer

from genvsdisc.data.rewriting.prompt import Ask, Reply, Request
from genvsdisc.errors import UserError, cause_of
from genvsdisc.training import device as devices


def _passes_on_instructions(tokenizer: Any, *, system_role: bool) -> bool:
    """A template with no system role either raises an error, or drops that message."""
    request = Request("These are the instructions.", "A sentence.")
    messages = request.messages(system_role=system_role)
    try:
        return request.system in tokenizer.apply_chat_template(messages, tokenize=False)
    except TemplateError:
        return False


def chat_model(name: str, device_name: str) -> Ask:
    device = devices.choose(device_name)
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model: Any = AutoModelForCausalLM.from_pretrained(
            name,
            use_safetensors=True,
            trust_remote_code=False,
            dtype="auto" if device.type == "cuda" else torch.float32,
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load {name}: {cause_of(error)}.\nName a hub id or a folder with safetensors "
            "weights under rewriter.model."
        ) from None
    if not tokenizer.chat_template:
        raise UserError(f"{name} has no chat template. Name an instruction-tuned model.")
    system_role = _passes_on_instructions(tokenizer, system_role=True)
    if not (system_role or _passes_on_instructions(tokenizer, system_role=False)):
        raise UserError(f"The chat template of {name} takes no plain message. Name another model.")
    model.to(device)
    ends = torch.tensor(model.generation_config.eos_token_id or tokenizer.eos_token_id)

    def ask(request: Request, limit: int) -> Reply:
        prompt = tokenizer.apply_chat_template(
            request.messages(system_role=system_role),
            add_generation_prompt=True,
            return_dict=True,
            return_tensors="pt",
        ).to(device)
        output = model.generate(**prompt, max_new_tokens=limit, do_sample=False)
        new = output[0, prompt["input_ids"].shape[1] :].cpu()
        outcome: Any = "done" if (ends == new[-1]).any() else "cut_off"
        return Reply(outcome, tokenizer.decode(new, skip_special_tokens=True))

    return ask
