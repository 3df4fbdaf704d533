"""Slow and obvious: stock `transformers` models with our weights, one text at a time."""

import torch
from transformers import BertForMaskedLM, BertForSequenceClassification, GPT2LMHeadModel

from genvsdisc.bench.stock import stock_copy


def gpt2(model):
    return stock_copy(GPT2LMHeadModel, model, "eager").eval()


def classifier(model):
    return stock_copy(BertForSequenceClassification, model, "eager").eval()


def masked_bert(model):
    return stock_copy(BertForMaskedLM, model, "eager").eval()


def log_likelihood(stock, sequence):
    """One forward pass per token."""
    return sum(
        stock(torch.tensor([sequence[:i]])).logits[0, -1].log_softmax(0)[sequence[i]]
        for i in range(1, len(sequence))
    )


def masked_logits(stock, sequence, offset=0.0):
    """(L, V)."""
    embedded = stock.bert.embeddings.word_embeddings(torch.tensor([sequence])) + offset
    segments = torch.tensor([[0] * (len(sequence) - 1) + [1]])
    return stock(inputs_embeds=embedded, token_type_ids=segments).logits[0]


def diffusion_logits(model, stock, sequence, sigma):
    """(L, V - 1): all words but the mask."""
    angles = torch.tensor(sigma).log().float() * torch.logspace(-1, 0.5, 16)
    return masked_logits(stock, sequence, model.time(torch.cat([angles.sin(), angles.cos()])))[
        :, :-1
    ]
