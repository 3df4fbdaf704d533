import json

import pytest
from helpers import ROOT, settings

from genvsdisc import config
from genvsdisc.attacks.assess import PAPER_SETTINGS
from genvsdisc.config.settings import Settings
from genvsdisc.errors import UserError


@pytest.mark.parametrize("given", ["0,1", "0, 1,", [0, 1], ["0", "1"]])
def test_lists_are_read_as_snakemake_hands_them_over(given):
    assert settings(seeds=given).subset.seeds == (0, 1)


def test_single_values_and_strings_are_normalised():
    chosen = settings(
        seeds=0,
        n_train="128,full",
        prune="false",
        results=2024,
        tokenizers={"bert": "512"},
        training={"ar": {"learning_rate": "5e-5", "patience": "null"}},
    )
    assert (chosen.subset.seeds, chosen.subset.n_train) == ((0,), (128, "full"))
    assert (chosen.prune, chosen.results.name, chosen.tokenizers.bert) == (False, "2024", 512)
    assert (chosen.training["ar"].learning_rate, chosen.training["ar"].patience) == (5e-5, None)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"seed": 1}, "Did you mean 'seeds'"),
        ({"dataset": "sst5"}, "Did you mean 'datasets'"),
        ({"datasets": "sst5,emtion"}, "Did you mean 'emotion'"),
        ({"paradigms": "disk"}, "Did you mean 'disc'"),
        ({"paradigms": "par_kpass"}, "Did you mean 'par'"),
        ({"sizes": "smal"}, "Did you mean 'small'"),
        ({"scale": "qick"}, "Did you mean 'quick'"),
        ({"precision": "bf61"}, "Did you mean 'bf16'"),
        ({"attack": {"tress": 5}}, "Did you mean 'trees'"),
        ({"training": {"al": {}}}, "Did you mean 'all'"),
        ({"training": {"all": {"learning_rat": 1}}}, "Did you mean 'learning_rate'"),
        ({"training": {"ar": {"keep": "val_f"}}}, "Did you mean 'val_f1'"),
        ({"scales": {"paper": {"max_lenght": 9}}}, "scales.paper: .*Did you mean 'max_length'"),
        ({"n_train": "ful"}, "n_train: 'ful' must be a whole number above 0, or 'full'"),
        ({"n_train": 0}, "above 0"),
        ({"seeds": -1}, "seeds: .*greater than or equal to 0"),
        ({"seeds": True}, "a number is needed"),
        ({"seeds": ""}, "at least one value"),
        ({"training": "fast"}, "must be a mapping"),
        ({"training": {"ar": {"mask_rate": 0.3}}}, "no use for mask_rate; set it for mlm"),
        ({"training": {"ar": {"epochs": None}}}, "give a budget"),
        ({"training": {"ar": {"learning_rate": "nan"}}}, "finite"),
        ({"models": {"small": {"heads": 3}}}, "multiple of heads"),
        ({"tokenizers": {"bert": "100"}}, "256"),
    ],
)
def test_a_slip_is_refused_with_its_remedy(overrides, expected):
    with pytest.raises(UserError, match=expected):
        settings(**overrides)


def test_training_all_outranks_the_scales_own_paradigm_values():
    training = {"all": {"learning_rate": 0.5}, "ar": {"learning_rate": 0.25}}
    chosen = settings(scale="paper", training=training).training
    assert (chosen["diff"].learning_rate, chosen["ar"].learning_rate) == (0.5, 0.25)
    assert chosen["diff"].batch_size == 64


@pytest.mark.parametrize(("cluster", "scale"), [(False, "quick"), (True, "paper")])
def test_auto_scale(cluster, scale):
    assert config.load(ROOT, {}, cluster=cluster).scale == scale


def test_the_working_folders_file_lies_between_the_projects_and_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("scale: smoke\nseeds: [7]\nsizes: small", "utf-16")
    chosen = config.load(ROOT, {"sizes": "medium"})
    assert (chosen.scale, chosen.subset.seeds, chosen.subset.sizes) == ("smoke", (7,), ("medium",))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("seeds: 1\nseeds: 2", "'seeds' is repeated"), ("seeds: [1", "line 1"), ("- 1", "key: value")],
)
def test_a_broken_file_is_refused(tmp_path, text, expected):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(UserError, match=expected):
        config.read_file(tmp_path / "c.yaml")


@pytest.mark.parametrize("scale", ["smoke", "quick", "paper"])
def test_resolved_settings_are_handed_on_whole(scale):
    own = {"mine": {"path": "a.csv", "text": 2, "groups": "a,b"}}
    chosen = settings(
        scale=scale, own_datasets=own, n_train="full", training={"ar": {"lora": True}}
    )
    handed = Settings(**json.loads(chosen.model_dump_json(exclude_unset=True)))
    assert handed.model_dump() == chosen.model_dump()


def test_a_users_scale_changes_only_that_scale_and_is_named_as_a_change():
    scales = {"paper": {"attack": {"depth": 9}}, "smoke": {"attack": {"trees": 7}}}
    assert settings(scales=scales, scale="paper").attack.depth == 9
    assert settings(scales=scales).changes == {"attack.trees": 7}
    assert settings().changes == {}


def test_the_attack_command_has_the_paper_scales_settings():
    assert settings(scale="paper").attack == PAPER_SETTINGS


@pytest.mark.parametrize("scale", ["smoke", "quick", "paper"])
def test_no_scale_weights_the_label(scale):
    chosen = settings(scale=scale)
    recipes = [*chosen.training.values(), *chosen.shortcut.training.values()]
    assert {(recipe.label_weight, recipe.patience_from) for recipe in recipes} == {(1, "start")}
