"""A chat model run by `transformers`, decoded greedily."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from genvsdisc.data.rewriting.prompt import Ask, Reply, Request
from genvsdisc.errors import UserError
from genvsdisc.training import device as devices


def chat_model(name: str, device_name: str) -> Ask:
    device = devices.set_up(device_name)
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model: Any = AutoModelForCausalLM.from_pretrained(
            name,
            use_safetensors=True,
            trust_remote_code=False,
            dtype="auto" if device.type == "cuda" else torch.float32,
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot load {name}: {cause}\nName a hub id or a folder with safetensors weights "
            "under rewriter.model."
        ) from None
    if not tokenizer.chat_template:
        raise UserError(f"{name} has no chat template. Name an instruction-tuned model.")
    model.to(device)
    ends = torch.tensor(model.generation_config.eos_token_id or tokenizer.eos_token_id)

    def ask(request: Request, limit: int) -> Reply:
        messages = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.user},
        ]
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(device)
        output = model.generate(**prompt, max_new_tokens=limit, do_sample=False)
        new = output[0, prompt["input_ids"].shape[1] :].cpu()
        outcome: Any = "done" if (ends == new[-1]).any() else "cut_off"
        return Reply(outcome, tokenizer.decode(new, skip_special_tokens=True))

    return ask
