"""Random models of several architectures, each saved in a folder as the hub would give it."""

import torch
import transformers
from tokenizers import processors

from genvsdisc.data.tokens import fit_bpe

SHAPE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 260}
MASKED = ("bert", "distilbert", "roberta")
CAUSAL = ("gpt2", "llama", "gemma2")  # Gemma 2 caps its logits after the head


def saved(folder, kind, auto=None, **options):
    """With the head of `auto`, or else that of a language model."""
    tokenizer = fit_bpe(["ba be bi"], 256)
    tokenizer.add_special_tokens(["<s>", "</s>", "<mask>", "<pad>"])
    own = {"bos_token_id": 256, "eos_token_id": 257 if kind != "gpt2" else 256}
    if kind in MASKED:
        frame = [("<s>", 256), ("</s>", 257)]
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", special_tokens=frame
        )
        own |= {"pad_token_id": 259 if kind == "bert" else 1}
    own |= {
        "bert": {"intermediate_size": 64},
        "distilbert": {"hidden_dim": 24},
        "gpt2": {},
        "roberta": {"intermediate_size": 24, "type_vocab_size": 1},
    }.get(kind, {"intermediate_size": 24, "num_key_value_heads": 1, "head_dim": 8})
    config = transformers.AutoConfig.for_model(kind, **SHAPE | own | options)
    usual = (
        transformers.AutoModelForMaskedLM if kind in MASKED else transformers.AutoModelForCausalLM
    )
    torch.manual_seed(0)
    model = (auto or usual).from_config(config).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    model.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return model
