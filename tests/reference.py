"""Slow and obvious: stock `transformers` models with our weights, one text at a time."""

import copy

import torch
from transformers import BertForMaskedLM, BertForSequenceClassification, GPT2LMHeadModel


def _stock(kind, backbone, **changes):
    config = copy.deepcopy(backbone.config)
    config._attn_implementation = "eager"
    config.update(changes)
    return kind(config).eval()


def gpt2(model):
    stock = _stock(GPT2LMHeadModel, model.decoder.gpt2, activation_function="gelu_new")
    stock.transformer.load_state_dict(model.decoder.gpt2.state_dict())
    return stock


def classifier(model):
    stock = _stock(BertForSequenceClassification, model.encoder.bert, num_labels=3)
    stock.bert.load_state_dict(model.encoder.bert.state_dict())
    stock.classifier.load_state_dict(model.classifier.state_dict())
    return stock


def masked_bert(model):
    stock = _stock(BertForMaskedLM, model.encoder.bert)
    stock.bert.load_state_dict(model.encoder.bert.state_dict())
    stock.cls.predictions.transform.load_state_dict(model.encoder.transform.state_dict())
    stock.cls.predictions.decoder.bias.data.copy_(model.encoder.bias)
    return stock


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
