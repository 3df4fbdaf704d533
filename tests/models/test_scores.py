"""Each paradigm against `reference`. Diffusion's bound has a file of its own."""

from dataclasses import replace

import numpy as np
import pytest
import reference
import torch
import torch.nn.functional as F
from helpers import VOCABULARY, random_model, random_rows, settings
from hypothesis import given
from hypothesis import strategies as st

from genvsdisc.data.rows import Vocabulary
from genvsdisc.models import paradigms
from genvsdisc.models.kernels.packing import SHORTEST_SHARE, pack, single_query_attention
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import Architecture, ExtractSpec
from genvsdisc.training.method import backward

START, SEPARATOR, MASK = VOCABULARY.start, VOCABULARY.separator, VOCABULARY.mask
LABELS = list(VOCABULARY.labels)
ROWS = random_rows()
SPEC = ExtractSpec(noise_draws=3)


def close(actual, expected):
    np.testing.assert_allclose(actual, np.array(expected, dtype=float), rtol=1e-5, atol=2e-5)


@torch.no_grad()
def test_disc():
    model = random_model("disc")
    stock = reference.classifier(model)
    expected = [
        stock(torch.tensor([[START, *r.tokens, SEPARATOR]])).logits[0].numpy() for r in ROWS
    ]
    close(model.scores(ROWS, SPEC)["disc"].logits, expected)


@torch.no_grad()
def test_ar():
    model = random_model("ar")
    stock, scores = reference.gpt2(model), model.scores(ROWS, SPEC)["ar"]
    sequences = [[[START, y, *row.tokens, SEPARATOR] for y in LABELS] for row in ROWS]
    close(scores.logits, [[reference.log_likelihood(stock, s) for s in ks] for ks in sequences])
    assert list(scores.n_tokens) == [len(ks[0]) - 1 for ks in sequences]


@torch.no_grad()
def test_a_uniform_prior_leaves_out_the_labels_own_term():
    learned, uniform = random_model("ar"), random_model("ar", prior="uniform")
    prior = reference.gpt2(learned)(torch.tensor([[START]])).logits[0, 0].log_softmax(0)[LABELS]
    close(uniform.classify(ROWS) + prior.numpy(), learned.classify(ROWS))


@torch.no_grad()
def test_par_in_one_pass_and_in_k():
    model = random_model("par")
    stock, scores = reference.gpt2(model), model.scores(ROWS, SPEC)
    prefixes = [[START, *row.tokens, SEPARATOR] for row in ROWS]
    one_pass = [stock(torch.tensor([p])).logits[0, -1, LABELS].numpy() for p in prefixes]
    close(scores["par"].logits, one_pass)
    close(model.classify(ROWS), one_pass)
    k_passes = [[reference.log_likelihood(stock, [*p, y]) for y in LABELS] for p in prefixes]
    close(scores["par_kpass"].logits, k_passes)
    assert scores["par"].n_tokens is None
    assert list(scores["par_kpass"].n_tokens) == list(map(len, prefixes))


@torch.no_grad()
def test_mlm():
    model = random_model("mlm")
    stock = reference.masked_bert(model)
    inputs = [[START, *row.tokens, SEPARATOR, MASK] for row in ROWS]
    expected = [reference.masked_logits(stock, tokens)[-1, LABELS].numpy() for tokens in inputs]
    close(model.scores(ROWS, SPEC)["mlm"].logits, expected)


@pytest.mark.parametrize("name", ["disc", "ar", "par", "mlm"])
def test_loss_and_gradient_are_those_of_the_stock_model(name):
    model, rng = random_model(name), np.random.default_rng(0)
    examples = [model.example(row, rng) for row in ROWS]
    if name == "mlm":
        stock = reference.masked_bert(model)
        logits = [reference.masked_logits(stock, list(e.tokens))[e.where] for e in examples]
    else:
        stock = reference.classifier(model) if name == "disc" else reference.gpt2(model)
        logits = [stock(torch.tensor(e.tokens)[None]).logits.flatten(0, -2) for e in examples]
    targets = torch.tensor(np.concatenate([e.targets for e in examples]))
    expected = F.cross_entropy(torch.cat(logits), targets)
    expected.backward()
    model.batch_tokens = 20  # several micro-batches
    close(backward(model, ROWS, np.random.default_rng(0), bf16=False).item(), expected.item())
    backbone = model.decoder.gpt2 if name in ("ar", "par") else model.encoder.bert
    for key, parameter in backbone.named_parameters():
        close(parameter.grad, stock.base_model.get_parameter(key).grad.numpy())


@pytest.mark.parametrize("name", PARADIGMS)
def test_logits_depend_on_neither_the_batch_nor_the_true_label(name):
    model = random_model(name)
    together = model.scores(ROWS, SPEC)
    assert tuple(together) == PARADIGMS[name].scoring_names
    for index, row in enumerate(ROWS):
        for scoring, alone in model.scores([replace(row, label=2 - row.label)], SPEC).items():
            close(alone.logits[0], together[scoring].logits[index])


def test_mlm_always_masks_the_label_and_a_share_of_the_text():
    model, rng, row = random_model("mlm"), np.random.default_rng(0), ROWS[5]
    examples = [model.example(row, rng) for _ in range(1000)]
    for example in examples:
        assert (example.tokens[-1], example.targets[-1]) == (MASK, LABELS[row.label])
        assert list(example.targets[:-1]) == list(row.tokens[example.where[:-1] - 1])
    chosen = np.concatenate([example.tokens[example.where[:-1]] for example in examples])
    assert len(chosen) / 1000 / len(row.tokens) == pytest.approx(0.15, abs=0.01)
    assert (chosen == MASK).mean() == pytest.approx(0.8, abs=0.02)


@given(st.lists(st.integers(0, 29), min_size=1, max_size=40))
def test_packing_pads_attention_only_and_that_little(lengths):
    examples = [PACKER.example(row) for row in random_rows(lengths)]
    batch, real = pack(examples, torch.device("cpu")), sum(lengths) + 2 * len(lengths)
    assert len(batch.tokens) == real
    assert len(batch.rectangles.spread) <= real / SHORTEST_SHARE
    assert batch.rectangles.spread[batch.rectangles.collect].tolist() == list(range(real))


PACKER = random_model("disc")


@given(st.lists(st.integers(0, 29), min_size=1, max_size=8), st.sampled_from([1, 100]))
def test_a_single_query_attends_to_its_own_text_alone(lengths, scale):
    batch = pack([PACKER.example(row) for row in random_rows(lengths)], torch.device("cpu"))
    torch.manual_seed(0)
    query, (key, value) = (
        scale * torch.randn(len(lengths), 2, 4),
        torch.randn(2, len(batch.tokens), 2, 4),
    )
    texts = zip(query, *(x.split(batch.lengths.tolist()) for x in (key, value)), strict=True)
    expected = [
        F.scaled_dot_product_attention(q[:, None], k.transpose(0, 1), v.transpose(0, 1))[:, 0]
        for q, k, v in texts
    ]
    close(single_query_attention(query, key, value, batch, 0.0), torch.stack(expected).numpy())


def test_a_single_query_drops_each_share_after_the_softmax():
    """With 10 equal shares of ones, the output is Binomial(10, 0.75) / 7.5."""
    batch = pack([PACKER.example(row) for row in random_rows([8] * 500)], torch.device("cpu"))
    torch.manual_seed(0)
    ones = torch.ones(5000, 4, 1)
    output = single_query_attention(ones[:500], ones, ones, batch, 0.25)
    assert output.mean() == pytest.approx(1, abs=0.02)
    assert output.var() == pytest.approx(10 * 0.75 * 0.25 / 7.5**2, rel=0.1)


@pytest.mark.parametrize(
    ("name", "size", "millions"),
    [
        ("ar", "small", 3.3),
        ("ar", "medium", 30.3),
        ("ar", "large", 124.4),
        *((name, "gpt2_large", 774.0) for name in ("ar", "disc")),
        *((name, "gpt2_xl", 1557.6) for name in ("ar", "disc")),
    ],
)
def test_gpt2_has_the_papers_sizes(name, size, millions):
    paper = settings(scale="paper")
    shape = paper.models[size].for_paradigm(name)
    with torch.device("meta"):
        model = paradigms.build(name, shape, paper.training[name], Vocabulary(50257, 2, 512))
    assert model.parameter_count / 1e6 == pytest.approx(millions, abs=0.05)


@torch.no_grad()
def test_disc_on_gpt2_reads_the_last_token():
    shape = Architecture(layers=2, width=16, heads=2, causal=True)
    model = paradigms.build("disc", shape, settings().training["disc"], VOCABULARY).eval()
    stock = reference.gpt2(model).transformer
    last = [stock(torch.tensor([[START, *r.tokens, SEPARATOR]]))[0][0, -1] for r in ROWS]
    close(model.classify(ROWS), model.classifier(torch.stack(last)).numpy())
