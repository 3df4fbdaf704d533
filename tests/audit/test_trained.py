"""`audit --model` on trained models, against what stock `transformers` makes of them."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from helpers import settings
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from tuned_models import MEMBERS, Saved, rows, tokenizer, train, tuned, untrained

from genvsdisc import api
from genvsdisc.cli import main
from genvsdisc.data.catalogue import INSTALLED_SHA256
from genvsdisc.data.sources import _installed
from genvsdisc.store.specs.data import InstalledSource

PUBLISHED = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PAIRED = ["input_ids", "token_type_ids", "attention_mask"]


def assert_as_expected(found, expected):
    ours = found["utility"]["accuracy"], found["attacks"]["log_loss"]["auroc"]
    assert ours == pytest.approx(expected, abs=2e-3)


def in_a_process(python, arguments, folder):
    command = [python, "-m", "genvsdisc", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def audit(capsys, monkeypatch):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)

    def audit(saved, *flags, refused=False):
        """Gives the refusal, or checks the figures and gives the report."""
        capsys.readouterr()
        status, captured = main([*saved.arguments, *flags]), capsys.readouterr()
        assert status == 2 * refused, captured.err
        if refused:
            return captured.err
        found = json.loads(captured.out)
        if saved.expected:
            assert_as_expected(found, saved.expected)
        return found

    return audit


@pytest.fixture(scope="module")
def _bert(tmp_path_factory):
    return tuned(tmp_path_factory.mktemp("bert"), "bert")


@pytest.fixture
def bert(_bert, tmp_path):
    return Saved(shutil.copytree(_bert.folder, tmp_path / "copy"), _bert.expected)


def restate(saved, **values):
    path = saved.folder / "model/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_the_real_command_reaches_its_page_and_its_advice_can_be_pasted(bert):
    """The model must have learned: SciPy's crash needed many rows of the class 0 to be right."""
    found = in_a_process(sys.executable, bert.arguments, bert.folder)
    assert_as_expected(found, bert.expected)
    assert (found["leak"], (bert.folder / "o/index.html").exists()) == (True, True)
    steps = {step["text"].partition(".")[0]: step["commands"] for step in found["advice"]}
    assert "Train privately" not in steps  # on so few rows, nothing would be learned
    _, command = steps["Stop earlier"]
    with contextlib.chdir(bert.folder):
        assert main(shlex.split(command)[1:]) == 2  # there is no new model yet
        shutil.copytree("model", "model-earlier")
        assert main(shlex.split(command)[1:]) == 0
    again = json.loads((bert.folder / "o-earlier/audit.json").read_text())
    assert again["change"]["auroc"]["change_ci"] == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["distilbert", "deberta-v2", "xlnet", "gpt2", "llama", "gemma3"])
def test_each_architecture_in_a_process_of_its_own(tmp_path, warm_python, kind):
    words = tokenizer(model_input_names=PAIRED) if kind == "xlnet" else None
    saved = tuned(tmp_path, kind, words=words)
    assert_as_expected(in_a_process(warm_python, saved.arguments, tmp_path), saved.expected)


@pytest.mark.skipif(not os.environ.get("GENVSDISC_HUB_TESTS"), reason="set GENVSDISC_HUB_TESTS=1")
def test_a_published_classifier_from_the_hub(tmp_path):
    source = InstalledSource(kind="installed", sha256=INSTALLED_SHA256)
    frame = _installed("rotten_tomatoes", source).frame[["text", "label"]]
    frame = frame.sample(2 * MEMBERS, random_state=0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(PUBLISHED)
    words = transformers.AutoTokenizer.from_pretrained(PUBLISHED)
    with torch.no_grad():
        logits = model(**words(list(frame["text"]), padding=True, return_tensors="pt")).logits
    saved = Saved.of(tmp_path, frame, logits.double())
    found = in_a_process(sys.executable, [*saved.arguments, "--model", PUBLISHED], tmp_path)
    assert_as_expected(found, saved.expected)
    assert found["utility"]["accuracy"] > 0.8


def test_loading_and_predicting_change_no_setting_of_the_process(bert):
    def state():
        cuda, log = torch.backends.cuda, transformers.logging
        switches = cuda.cudnn_sdp_enabled(), cuda.matmul.allow_tf32, log.is_progress_bar_enabled()
        return (
            *switches,
            log.get_verbosity(),
            sys.float_info.min / 2,
            torch.get_rng_state().tolist(),
        )

    before = state()
    api.load(bert.folder / "model").predict(["sab"])
    assert state() == before


@pytest.mark.slow
def test_attack_survives_a_caller_who_flushes_denormals():
    code = """
import numpy as np, torch
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.repeats import with_repeats
torch.set_flush_denormal(True)
label = np.arange(600) % 3 // 2
logits = np.c_[np.zeros(600), np.random.default_rng(0).normal(4 * label - 2)]
with_repeats(Outputs(np.arange(600) < 300, label, logits, logits.argmax(1)))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_a_text_keeps_its_last_space(tmp_path, audit):
    frame = rows().assign(text=lambda f: f["text"] + " ")
    audit(tuned(tmp_path, "gpt2", frame, tokenizer("$A")))


@pytest.mark.slow
@pytest.mark.parametrize("side", ["right", "left"])
def test_texts_are_cut_as_the_tokenizer_recorded(tmp_path, audit, side):
    words = tokenizer(truncation_side=side)
    saved = tuned(tmp_path, "bert", rows(30), words, truncation=True, max_length=14)
    assert "as tokenizer.json records" in audit(saved)["notes"][1]
    tokenizer(truncation_side=side).save_pretrained(tmp_path / "model")
    audit(saved, "--max-length", "14")
    assert "from 3 to 512" in audit(saved, "--max-length", "513", refused=True)


def test_a_fixed_padding_on_the_left_is_repeated(tmp_path, audit):
    words = tokenizer(padding_side="left")
    audit(
        tuned(tmp_path, "gpt2", words=words, padding="max_length", max_length=40, truncation=True)
    )


def test_a_home_made_tokenizer_is_not_replaced_by_the_model_types_own(tmp_path, audit):
    audit(tuned(tmp_path, "qwen2"))


def test_a_folder_of_checkpoints_and_a_base_that_has_moved_are_named(bert, audit):
    assert str(bert.folder / "model") in audit(bert, "--model", str(bert.folder), refused=True)
    (bert.folder / "model/adapter_config.json").write_text('{"base_model_name_or_path": "/gone"}')
    assert "base_model_name_or_path" in audit(bert, refused=True)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "length"), [("roberta", 32), ("bert", 34)])
def test_with_no_record_a_text_fills_every_position(tmp_path, audit, kind, length):
    model = untrained(kind, max_position_embeddings=34)
    saved = tuned(tmp_path, kind, rows(30), model=model, truncation=True, max_length=length)
    tokenizer().save_pretrained(tmp_path / "model")
    assert f"cut at {length} tokens" in audit(saved)["notes"][1]


@pytest.mark.slow
def test_bart_reads_a_text_that_holds_its_end_token(tmp_path, audit):
    saved = tuned(tmp_path, "bart")
    others = pd.read_csv(tmp_path / "out.csv")
    others.loc[0, "text"] = others["text"][0].rpartition(" ")[0] + " </s>"
    others.to_csv(tmp_path / "out.csv", index=False)
    found = audit(Saved(tmp_path, None))
    assert found["attacks"]["log_loss"]["auroc"] == pytest.approx(saved.expected[1], abs=0.01)


@pytest.mark.slow
def test_a_pair_is_refused_until_it_is_named_and_then_keeps_its_order(tmp_path, audit):
    words = rows(7)["text"].str.split(" ")
    halves = {"query": words.str[:4].str.join(" "), "text": words.str[4:].str.join(" ")}
    frame = pd.DataFrame(halves | {"label": rows(7)["label"]})
    saved = tuned(tmp_path, "bert", frame, tokenizer(model_input_names=PAIRED))
    assert "--pair query" in audit(saved, refused=True)
    audit(saved, "--pair", "query")
    frame[MEMBERS:][["label", "text", "query"]].to_csv(tmp_path / "out.csv", index=False)
    audit(saved, "--pair", "query")
    audit(saved, "--text", "query", "--pair", "text")
    assert "query holds texts too" in str(
        audit(Saved(tmp_path, None), "--text", "text")["warnings"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bert", "deberta-v2"])
def test_no_tokenizer_is_made_up(tmp_path, audit, kind):
    saved = tuned(tmp_path, kind)
    for path in tmp_path.glob("model/tokenizer*"):
        path.unlink()
    assert "--tokenizer" in audit(saved, refused=True)
    tokenizer().save_pretrained(tmp_path / "words")
    audit(saved, "--tokenizer", str(tmp_path / "words"))


@pytest.mark.slow
def test_a_token_that_the_model_lacks_matters_only_if_a_text_has_it(bert, audit):
    words = tokenizer()
    words.add_tokens(["<image>"])
    words.save_pretrained(bert.folder / "model")
    audit(bert)
    with (bert.folder / "out.csv").open("a") as file:
        file.write("an <image>,0\n")
    assert "--tokenizer" in audit(bert, refused=True)


def test_shards_load_whatever_their_names(bert, audit):
    name, model = "model.safetensors-00001-of-00001.safetensors", bert.folder / "model"
    index = {
        "metadata": {},
        "weight_map": dict.fromkeys(load_file(model / "model.safetensors"), name),
    }
    (model / "model.safetensors").rename(model / name)
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    audit(bert)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda w: w | {"gate.weight": torch.ones(2)}, "unused, such as gate.weight"),
        (lambda w: {k: v for k, v in w.items() if "pooler" not in k}, "lacks weights"),
        (lambda w: w | {"classifier.weight": torch.ones(3, 48)}, "lacks weights"),
    ],
)
def test_an_unused_or_missing_weight_is_a_refusal(bert, audit, change, expected):
    path = bert.folder / "model/model.safetensors"
    save_file(change(load_file(path)), path, {"format": "pt"})
    said = audit(bert, refused=True)
    assert (expected in said, "genvsdisc attack" in said) == (True, True)


@pytest.mark.parametrize(
    "stated",
    [
        {"architectures": ["BertWithMeanPooling"]},
        {"problem_type": "multi_label_classification"},
        {"problem_type": "regression"},
    ],
)
def test_a_model_that_is_not_a_stock_classifier_is_given_a_way_on(bert, audit, stated):
    restate(bert, **stated)
    assert "genvsdisc attack" in audit(bert, refused=True)


@pytest.mark.slow
def test_setfit_is_given_a_way_on_and_a_pickle_a_command_that_works(bert, audit, warm_python):
    model = bert.folder / "model"
    (model / "model_head.pkl").touch()
    assert "SetFit" in audit(bert, refused=True)
    (model / "model_head.pkl").unlink()
    torch.save(load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    command = audit(bert, refused=True).partition("convert it: ")[2].partition("\n")[0]
    subprocess.run([sys.executable, *shlex.split(command)[1:]], cwd=bert.folder, check=True)
    audit(bert, "--model", str(bert.folder / "converted-model"), "--tokenizer", str(model))


@pytest.mark.slow
def test_labels_name_the_classes_and_a_wrong_order_gets_no_all_clear(bert, audit):
    for name in ("in.csv", "out.csv"):
        frame = pd.read_csv(bert.folder / name)
        frame["label"] = np.array(["tax", "post, mail", "rent"])[frame["label"]]
        frame.to_csv(bert.folder / name, index=False)
    assert "--labels" in audit(bert, refused=True)
    assert "has 3 classes" in audit(bert, "--labels", "tax,post", refused=True)
    audit(bert, "--labels", 'tax, "post, mail", rent')
    wrong = audit(Saved(bert.folder, None), "--labels", '"post, mail",rent,tax')
    assert wrong["leak"] is not False
    assert "mixed up" in " ".join(wrong["verdict"])


def test_a_model_that_only_guesses_gets_no_all_clear(tmp_path, audit):
    saved = Saved.of(tmp_path, rows(), torch.zeros(2 * MEMBERS, 3), untrained("bert"), tokenizer())
    found = audit(Saved(saved.folder, None))
    assert found["leak"] is None
    assert "loaded or fed wrongly" in found["verdict"][0]
    assert "no clear leak" not in (tmp_path / "o/index.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["binary_cross_entropy_with_logits", "mse_loss"])
def test_one_output_is_a_logit_unless_it_fits_as_a_regression(tmp_path, audit, loss):
    frame, words, model = rows(classes=2), tokenizer(), untrained("bert", 1)
    inputs, function = (
        words(list(frame["text"]), return_tensors="pt"),
        getattr(torch.nn.functional, loss),
    )
    output = train(model, inputs, frame["label"], lambda z, y: function(z[:, 0], y.float()))
    saved = Saved.of(tmp_path, frame, torch.cat([0 * output, output], 1), model, words)
    found = audit(saved, refused=loss == "mse_loss")
    assert loss != "mse_loss" or "as a regression" in found


def adapter(folder, words, prepare=lambda model: None, task="SEQ_CLS"):
    """On a GPT-2 that has no padding token."""
    model = untrained("gpt2", pad_token_id=None, initializer_range=0.2)
    model.base_model.save_pretrained(folder / "base")
    model.name_or_path = model.config.name_or_path = str(folder / "base")
    prepare(model)
    model.config.pad_token_id = words.pad_token_id
    config = LoraConfig(task_type=task, target_modules=["c_attn", "c_fc"], fan_in_fan_out=True)
    return tuned(folder, "gpt2", words=words, model=get_peft_model(model, config).eval()), model


@pytest.mark.slow
@pytest.mark.parametrize("with_config", [True, False])
def test_an_adapter_that_pads_with_its_end_token_pools_the_token_before(
    tmp_path, audit, with_config
):
    saved, model = adapter(tmp_path, tokenizer(pad_token="</s>"))
    if with_config:
        model.config.save_pretrained(tmp_path / "model")
    audit(saved)


@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
def test_an_adapter_brings_the_token_that_was_added_for_it(tmp_path, audit):
    words = tokenizer()
    words.add_special_tokens({"pad_token": "[PAD]"})
    audit(adapter(tmp_path, words, lambda model: model.resize_token_embeddings(len(words)))[0])


def test_an_adapter_that_lacks_a_weight_or_has_one_too_many_is_refused(tmp_path, audit):
    assert "score.weight" in audit(adapter(tmp_path / "a", tokenizer(), task=None)[0], refused=True)
    saved, _ = adapter(tmp_path, tokenizer())
    path = tmp_path / "model/adapter_model.safetensors"
    weights = load_file(path)
    save_file(weights | {"base_model.model.gate.weight": torch.ones(2)}, path)
    assert "unused" in audit(saved, refused=True)
    save_file({name: x for name, x in weights.items() if "c_fc.lora_B" not in name}, path)
    assert "lacks weights" in audit(saved, refused=True)
