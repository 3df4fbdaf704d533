"""`audit --model --prompt` on causal models, against one plain forward pass for each sequence."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from helpers import settings
from peft import LoraConfig, get_peft_model
from sklearn.metrics import roc_auc_score
from tuned_models import CONFIGS, MEMBERS, SPECIAL, WORDS, rows, run_here, tokenizer, untrained

from genvsdisc import api
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.users import Served, assess_outputs
from genvsdisc.pipeline.running.audit_folder import Out

LABELS = ["zub", "zug sab", "zug tab"]
WRITES, READS = "zob {text} zog {label}</s>", "{label} zog {text}"
CHAT = "{% for m in messages %}<s>{{ 'wab' if m.role == 'user' else 'wag' }} {{ m.content }}</s>{% endfor %}"  # noqa: E501


def causal(kind):
    shape = CONFIGS.get(kind, {"hidden_size": 24, "num_hidden_layers": 1})
    stated = shape | {"vocab_size": len(SPECIAL + WORDS), "initializer_range": 0.2}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, bos_token_id=0, eos_token_id=2, **stated)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@torch.no_grad()
def log_p(model, ids):
    """Of each token but the first."""
    return model(torch.tensor([ids])).logits[0, :-1].log_softmax(1)[range(len(ids) - 1), ids[1:]]


@pytest.mark.parametrize("kind", ["gpt2", "llama", "mamba"])
@pytest.mark.parametrize("frame", ["$A", "<s> $A"])
def test_logits_are_the_log_probabilities_from_the_text_on(tmp_path, kind, frame):
    model, words = causal(kind), tokenizer(frame)
    for part in (model, words):
        part.save_pretrained(tmp_path)
    texts = ["sab", "tab vab wab", "sag tag", "vag {label} wag", " ".join(WORDS[:30])]
    for template in (WRITES, READS, "{text} {label}"):
        found = api.load(tmp_path, prompt=template, labels=LABELS).answers(texts)
        for k, label in enumerate(LABELS):
            before, after = template.replace("{label}", label).split("{text}")
            skipped = max(0, len(words(before)["input_ids"]) - 1)
            after = after.removesuffix("</s>")
            ids = words([before + text + after for text in texts])["input_ids"]
            expected = [log_p(model, own)[skipped:].sum() for own in ids]
            np.testing.assert_allclose(found.logits[:, k], expected, rtol=1e-4)


def test_a_long_text_is_cut_and_its_label_is_kept(tmp_path):
    for part in (causal("gpt2"), tokenizer("$A")):
        part.save_pretrained(tmp_path)
    model = api.load(tmp_path, prompt=WRITES, labels=LABELS, max_length=20)
    (row,) = model.encoded([" ".join(WORDS)])
    assert len(row["stem"]) + len(row["endings"][2]) <= 20
    assert model.tokenizer.decode(row["endings"][2]).split() == ["zug", "tab"]


def tuned(folder, layout, *, answer_only=False, lora=False, masked=-1, **options):
    """Gives the arguments of its audit, and the AUROC of its gain over its base."""
    frame, words = rows(), tokenizer("$A", **options)
    frame["label"] = [LABELS[k] for k in frame["label"]]
    for part in (causal("llama"), words):
        part.save_pretrained(folder / "base")
    base, model = (
        transformers.AutoModelForCausalLM.from_pretrained(folder / "base") for _ in range(2)
    )
    if lora:
        stated = {"target_modules": "all-linear", "modules_to_save": ["lm_head"]}
        model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **stated))
    filled = [layout.format(text=text, label=label) for text, label in frame.to_numpy()]
    batch = words(filled[:MEMBERS], padding=True, return_tensors="pt")
    targets = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
    targets[targets == masked] = -100
    if answer_only:
        targets[:, : len(words(filled[0].rpartition(frame["label"][0])[0])["input_ids"])] = -100
    optimiser = torch.optim.Adam([x for x in model.parameters() if x.requires_grad], 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        model(**batch, labels=targets).loss.backward()
        optimiser.step()
    for part in (model, words):
        part.save_pretrained(folder / "model")
    gains = [(log_p(model, x) - log_p(base, x))[1:-1].sum() for x in words(filled)["input_ids"]]
    auroc = roc_auc_score(np.arange(len(frame)) < MEMBERS, gains)
    return (folder / "model", frame[:MEMBERS], frame[MEMBERS:]), auroc


@pytest.fixture(autouse=True)
def _few_trees(monkeypatch):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return tuned(tmp_path_factory.mktemp("writer"), WRITES)


def test_each_way_of_serving_is_reported_and_the_gate_follows_it(writer):
    given, auroc = writer
    options = {"prompt": WRITES, "base": given[0].with_name("base"), "max_auroc": 0.8}
    found = api.audit(*given, **options)
    assert list(found["leakage"]) == ["labels", "probabilities", "logits"]
    assert found["attacks"]["public_gain"]["auroc"] == pytest.approx(auroc, abs=2e-3)
    assert "tokens' log-probabilities" in found["summary"]
    assert found["advice"][0]["text"].startswith("Serve only its")
    assert found["gate"][0]["passed"] is False
    assert api.audit(*given, **options, serves="labels")["gate"][0]["passed"]
    (given[0] / "README.md").write_text("---\nbase_model: ./absent\n---\n")
    assert api.audit(*given, prompt=WRITES, max_auroc=1)["gate"][0]["passed"] is None


@pytest.mark.parametrize(("serves", "doubts"), [("logits", 0), ("probabilities", 1)])
def test_texts_known_by_heart_vouch_for_the_tokens_but_not_for_the_answers(serves, doubts):
    rng = np.random.default_rng(0)
    member, label = np.arange(600) < 300, rng.integers(2, size=600)
    logits = rng.normal(-50, 1, (600, 2)) + 5 * member[:, None]
    outputs = Outputs(member, label, logits, logits.argmax(1), n_tokens=np.full(600, 10))
    report = assess_outputs(outputs, Served("ab", serves=serves), lambda step: None).report
    assert not report["utility"]["learned"]
    assert len(report["doubts"]) == doubts


def test_a_wrong_template_or_set_of_labels_is_refused(writer, tmp_path):
    (model, members, others), _ = writer
    coded = [x.assign(label=x["label"].map(LABELS.index)) for x in (members, others)]
    for part in (untrained("gpt2"), tokenizer()):
        part.save_pretrained(tmp_path)
    for folder, options, message in [
        (model, {}, "is a causal language model"),
        (tmp_path, {"prompt": WRITES}, "is a sequence classifier"),
        (model, {"prompt": "{text}"}, "once each"),
        (model, {"prompt": '[{"role": "user"}]'}, "looks like a chat"),
        (model, {"prompt": WRITES, "labels": ["vab", "vag", "vap"]}, "It would write 'zu"),
        (model, {"prompt": "zob {text} {label}", "labels": LABELS}, "to the last space"),
        (model, {"prompt": "{text} {label}", "labels": ["zub", "zug", "zug sab"]}, "never win"),
    ]:
        with pytest.raises(api.UserError, match=message):
            api.audit(folder, *coded, **options)


@pytest.mark.slow
def test_a_chat_template_is_used_if_the_model_was_tuned_with_it(tmp_path):
    chat = "<s>wab zob {text}</s><s>wag {label}</s>"
    turns = [{"role": "user", "content": "zob {text}"}, {"role": "assistant", "content": "{label}"}]
    given, _ = tuned(tmp_path / "chat", chat, chat_template=CHAT, masked=2)  # its end token
    prompts = (chat, "zob {text} {label}", json.dumps(turns))
    first, *others = (api.audit(*given, prompt=prompt)["attacks"] for prompt in prompts)
    assert others == [first, first]
    given, _ = tuned(tmp_path / "plain", "zob {text} {label}", chat_template=CHAT)
    assert "wab" not in api.audit(*given, prompt=prompts[1])["notes"][1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "how", "loss"),
    [
        (WRITES, {"lora": True}, "all"),
        (WRITES, {"answer_only": True}, "answer"),
        (READS, {}, "all"),
    ],
)
def test_references_are_trained_on_the_same_tokens(tmp_path, monkeypatch, template, how, loss):
    monkeypatch.setattr(Out, "run", run_here)
    given, _ = tuned(tmp_path, template, **how)
    base = {} if "lora" in how else {"base": tmp_path / "base"}
    config = {"results": tmp_path / "results"}
    found = api.audit(*given, prompt=template, references=2, config=config, **base)
    assert found["references"]["tuning"]["loss"] == loss
    assert "rmia_joint" in found["attacks"]
    fit = found["references"]["match"]["references"]
    assert fit["member_loss"] < fit["nonmember_loss"]
    scores = pd.read_parquet(next(tmp_path.glob("results/train/*/logits.parquet")))
    assert scores["member"].sum() == MEMBERS
