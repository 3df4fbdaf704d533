import re
import shutil

import pytest
from helpers import cell, first_release, settings

from genvsdisc.errors import UserError
from genvsdisc.papers.registry import ARTEFACTS, GROUPS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.keys import walk


def keys(paradigm="diff", **overrides):
    nodes = walk([Graph(settings(**overrides)).attack(cell(paradigm=paradigm))])
    return {type(node.spec).__name__.removesuffix("Spec"): node.key for node in nodes}


def figure(**overrides):
    return ARTEFACTS["figures/fig2"].node(Graph(settings(**overrides)))


def models(node):
    return {n.key: n.spec for n in walk([node]) if n.spec.stage == "train"}


def test_keys_are_pinned():
    """If this fails, users' stored models would be trained again."""
    assert keys(scale="paper")["Train"] == "857164a4e1a119c7"
    assert keys(scale="paper", **first_release()) == {
        "Data": "f3211347d8ebab75",
        "Tokens": "c34c0be642a0a6b2",
        "Train": "f279c30c85241563",
        "Extract": "4e3dae417aead2e4",
        "Blind": "27e5e463098f3b3b",
        "Attack": "a645eb37650414cd",
    }


@pytest.mark.parametrize(
    ("overrides", "changed"),
    [
        ({"results": "elsewhere", "threads": 3, "device": "cuda", "batch_tokens": 9}, ""),
        ({"checkpoint_seconds": 1, "prune": False, "seeds": "3,4"}, ""),
        ({"training": {"ar": {"epochs": 9}}, "tokenizers": {"bert": 999}}, ""),
        ({"training": {"diff": {"learning_rate": "1e-2", "label_weight": 1}}}, ""),
        ({"attack": {"likelihood": "sum"}}, "Attack"),
        ({"noise_draws": 9}, "Extract Attack"),
        ({"precision": "bf16"}, "Train Extract Attack"),
        ({"training": {"diff": {"noise": {"schedule": "loglinear"}}}}, "Train Extract Attack"),
        ({"max_length": 16}, "Tokens Train Extract Attack"),
        # Another split of the same size.
        ({"roles": {"seed": 1}}, "Data Tokens Train Extract Blind Attack"),
    ],
)
def test_a_setting_changes_the_keys_that_depend_on_it_and_no_other(overrides, changed):
    before, after = keys(), keys(**overrides)
    assert {name for name in before if before[name] != after[name]} == set(changed.split())


def test_noise_draws_concern_diffusion_alone():
    assert keys("ar", noise_draws=9) == keys("ar")


def test_a_subset_counts_toward_the_full_grid():
    subset = {"datasets": "sst5", "paradigms": "ar,disc", "n_train": 128, "seeds": 3}
    part, whole = models(figure(scale="paper", **subset)), models(figure(scale="paper"))
    assert len(part) == 2
    assert len(whole) == 5 * 4 * 7 * 5
    assert part.keys() < whole.keys()


def test_a_subset_replaces_axes_that_the_paper_fixes():
    graph = Graph(settings(scale="paper", datasets="sst2", sizes="small", n_train=256, seeds=9))
    for artefact in set(GROUPS["all"]) - {ARTEFACTS["tables/shortcut/table4"]}:
        node = artefact.node(graph)
        for model in walk([node]):
            if model.spec.stage == "train":
                assert re.fullmatch(r"sst2(-style0.\d)?-\w+-1x64-n256-seed9", model.name)
                assert re.search("Subset at paper scale: [^.]*seeds=9", " ".join(node.spec.notes))


def test_order_and_repeats_in_a_subset_do_not_matter():
    assert figure(seeds="1,0,1", n_train="full,32").key == figure(seeds="0,1").key


def test_only_the_papers_own_setting_goes_without_a_warning():
    assert figure(scale="paper").spec.notes == ()
    assert "Quick scale, not the paper's result" in figure(scale="quick").spec.notes[0]
    capped = figure(scale="paper", training={"ar": {"epochs": 20}})
    assert capped.spec.notes == ("AR: epochs is 20, where the paper's is 100.",)


def test_local_data_enters_by_content_and_not_by_place(tmp_path):
    (tmp_path / "a/sst5").mkdir(parents=True)
    (tmp_path / "a/sst5/train.csv").write_text("text,label\ngood,1\n")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert keys(data_dir=tmp_path / "a") == keys(data_dir=tmp_path / "b")
    (tmp_path / "b/sst5/train.csv").write_text("text,label\ngood,2\n")
    assert keys(data_dir=tmp_path / "a")["Train"] != keys(data_dir=tmp_path / "b")["Train"]


def test_a_data_folder_that_cannot_be_used_is_refused(tmp_path):
    with pytest.raises(UserError, match="is not a folder"):
        keys(data_dir=tmp_path / "nowhere")
    with pytest.raises(UserError, match=r"no .*sst5/train\.\*"):
        keys(data_dir=tmp_path)
    (tmp_path / "sst5").mkdir()
    (tmp_path / "sst5/train.csv").touch()
    (tmp_path / "sst5/train.tsv").touch()
    with pytest.raises(UserError, match="Keep one file"):
        keys(data_dir=tmp_path)
