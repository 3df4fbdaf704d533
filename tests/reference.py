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


def denoiser(model):
    """(sequence, sigma) -> (L, V - 1): the logits of every token but the mask."""
    if model.recipe.denoiser == "dit":
        return lambda sequence, sigma: dit_logits(model.encoder, sequence, sigma)[:, :-1]
    stock = masked_bert(model)

    def logits(sequence, sigma):
        angles = torch.tensor(sigma).log().float() * torch.logspace(-1, 0.5, 16)
        time = model.time(torch.cat([angles.sin(), angles.cos()]))
        return masked_logits(stock, sequence, time)[:, :-1]

    return logits


def dit_logits(net, sequence, sigma):
    """The diffusion transformer on one text, with rotary positions as complex multiplication."""
    length = len(sequence)
    x = net.tokens.weight[sequence] + net.segments.weight[[0] * (length - 1) + [1]]
    angles = sigma * 10_000 ** -(torch.arange(128) / 128)
    modulation = net.modulation(net.time(torch.cat([angles.cos(), angles.sin()])))
    modulation, half = iter(modulation.split(x.shape[1])), net.head_width // 2
    turns = torch.exp(1j * torch.arange(length)[:, None] * 10_000 ** -(torch.arange(half) / half))

    def adapted(x):
        shift, scale = next(modulation), next(modulation)
        return torch.nn.functional.layer_norm(x, x.shape[1:]) * (1 + scale) + shift

    for block in net.blocks:
        q, k, v = block.qkv(adapted(x)).view(length, 3, block.heads, -1).permute(1, 2, 0, 3)
        q, k = (torch.complex(part[..., :half], part[..., half:]) * turns for part in (q, k))
        weights = ((q @ k.conj().mT).real / net.head_width**0.5).softmax(2)
        x = x + next(modulation) * block.projection((weights @ v).transpose(0, 1).flatten(1))
        hidden = block.mlp(adapted(x))
        x = x + next(modulation) * hidden
    return adapted(x) @ net.embeddings.T + net.bias
