"""Slow, obvious references: stock `transformers` models with our weights, one text at a time."""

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
    """Sums the log-probabilities with one forward pass per token."""
    return sum(
        stock(torch.tensor([sequence[:i]])).logits[0, -1].log_softmax(0)[sequence[i]]
        for i in range(1, len(sequence))
    )


def masked_logits(stock, sequence, offset=0.0):
    """The logits at every position, (L, V)."""
    embedded = stock.bert.embeddings.word_embeddings(torch.tensor([sequence])) + offset
    segments = torch.tensor([[0] * (len(sequence) - 1) + [1]])
    return stock(inputs_embeds=embedded, token_type_ids=segments).logits[0]


def diffusion_logits(model, stock, sequence, sigma):
    """The logits of every token but the mask, (L, V - 1)."""
    angles = torch.tensor(sigma).log().float() * torch.logspace(-1, 0.5, 16)
    time = model.time(torch.cat([angles.sin(), angles.cos()]))
    return masked_logits(stock, sequence, time)[:, :-1]
