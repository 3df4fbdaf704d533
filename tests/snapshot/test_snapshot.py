"""`genvsdisc snapshot` on a finished store, and what the committed snapshot holds."""

import json
import re
import shutil
import tarfile

import pandas as pd
import pytest
from helpers import ROOT, build, replace_in

from genvsdisc import api
from genvsdisc.cli import main
from genvsdisc.config import read_file
from genvsdisc.data import attributes
from genvsdisc.errors import UserError
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.plotting.table import Block, Table
from genvsdisc.snapshot import archives
from genvsdisc.snapshot.quotes import requoted
from genvsdisc.snapshot.rebuild import Snapshot
from genvsdisc.store.folders import Store

COMMITTED = ROOT / "results/snapshot"
GROUPS = {"shakespearean", "genz", attributes.PRESENT}
PAGE = "Before.\n<!-- make snapshot writes this from quotes/a.md -->\n{}<!-- end -->\nAfter.\n"
CONTENTS = """
one: {files: {one.csv: tables/table1.csv}}
other_seed: {files: {other.csv: tables/table2.csv}, config: {seeds: 7}}
"""


@pytest.mark.slow
def test_a_snapshot_is_rebuilt_from_its_scores_alone_and_is_checked(
    finished, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "results/snapshot").joinpath("quotes").mkdir(parents=True)
    (folder / "config.yaml").write_text("scale: smoke")
    (folder / "contents.yaml").write_text(CONTENTS)
    (folder / "quotes/a.md").write_text("{{ mean('one', 'accuracy', paradigm='disc') | f2 }}")
    (tmp_path / "README.md").write_text(PAGE.format(""))
    for _ in range(2):  # a run is kept once
        assert main(["snapshot", "--keep", str(finished.root / "results")]) == 0
    assert len(list(folder.glob("scores/*"))) == 1

    assert main(["snapshot"]) == 0
    assert "Left out: other_seed" in capsys.readouterr().err
    ours, theirs = pd.read_csv(folder / "one.csv"), pd.read_csv(finished.root / "tables/table1.csv")
    thresholds = ~ours["attack"].str.startswith("gbm")
    for column in ("auroc", "accuracy"):
        assert ours[column][thresholds].tolist() == pytest.approx(
            theirs[column][thresholds], abs=5e-3
        )
    accuracy = theirs.loc[theirs["paradigm"] == "disc", "accuracy"].mean()
    assert (tmp_path / "README.md").read_text() == PAGE.format(f"\n{accuracy:.2f}\n\n")

    replace_in(tmp_path / "README.md", f"{accuracy:.2f}", "0.99")
    assert main(["snapshot", "--check"]) == 1
    assert capsys.readouterr().out.endswith("make snapshot: README.md\n")
    assert "0.99" in (tmp_path / "README.md").read_text()

    (before,) = folder.glob("attacks/*")  # other attacks need no model
    (folder / "config.yaml").write_text("{scale: smoke, attack: {trees: 3}}")
    assert main(["snapshot", "--check"]) == 2
    assert main(["snapshot"]) == 0
    assert not before.exists()
    assert len(list(folder.glob("attacks/*"))) == 1


def test_a_users_edits_to_the_projects_settings_do_not_reach_the_snapshot(tmp_path, monkeypatch):
    def keys():
        graph = snapshot.graph(snapshot.studies["survey"], Store(tmp_path))
        return ARTEFACTS["tables/survey"].node(graph).key

    snapshot = Snapshot(COMMITTED)
    before = keys()
    edits = {"datasets": "mine", "own_datasets": {"mine": {"path": "a.csv"}}, "data_dir": "none"}
    edits |= {"tune": True, "training": {"ar": {"steps": 3}}}
    (tmp_path / "config.yaml").write_text(json.dumps(read_file(ROOT / "config.yaml") | edits))
    monkeypatch.setattr("genvsdisc.snapshot.rebuild.project_dir", lambda: tmp_path)
    assert keys() == before


def test_a_passage_fails_once_its_verdict_has_changed(tmp_path):
    row = {"claim": "X", "n_train": None, "effect": 0.2, "ci_low": -0.001, "ci_high": 0.4}
    pd.DataFrame([row | {"verdict": "inconclusive"}]).to_csv(tmp_path / "claims.csv")
    (tmp_path / "a.md").write_text("{{ effect('X', 'inconclusive', sign=-1) }}")
    assert "−0.20 (−0.40 to +0.00)" in requoted(PAGE.format("old"), tmp_path, tmp_path)
    (tmp_path / "a.md").write_text("{{ effect('X', 'consistent') }}")
    with pytest.raises(UserError, match="'X' is now inconclusive"):
        requoted(PAGE.format("old"), tmp_path, tmp_path)


def test_a_quoted_interval_must_lie_where_the_text_says(tmp_path):
    table = Table("", ["", "AR"], [Block("", [["Gap", "+0.200 (-0.001 to +0.401)"]])])
    (tmp_path / "t.csv.json").write_text(json.dumps({"table": table.cells()}))
    (tmp_path / "a.md").write_text("{{ interval('t.csv', 'Gap', 'AR', 'across 0') }}")
    assert "+0.200 (−0.001 to +0.401)" in requoted(PAGE.format("old"), tmp_path, tmp_path)
    (tmp_path / "a.md").write_text("{{ interval('t.csv', 'Gap', 'AR', 'above 0') }}")
    with pytest.raises(UserError, match="'Gap, AR' is now across 0"):
        requoted(PAGE.format("old"), tmp_path, tmp_path)


@pytest.mark.parametrize("name", ["../x/y", "extract/../../y", "train/a/weights.safetensors", None])
def test_a_damaged_or_foreign_archive_is_refused(name, tmp_path):
    path = tmp_path / "a.tar.xz"
    with tarfile.open(path, "w:xz") as archive:
        archive.addfile(tarfile.TarInfo(name or "extract/a/b"))
    if name is None:
        path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(UserError, match="Restore it from git"):
        archives.unpack(path, Store(tmp_path / "store"))


def test_an_archive_has_the_groups_of_the_scored_rows_alone(tmp_path):
    source, copy, folder = Store(tmp_path / "a"), Store(tmp_path / "b"), "extract/model-0123"
    groups = pd.DataFrame({"own/region": pd.Categorical(list("abcabc"))})
    scores = {"member": False, "label": 0, "prediction": 0, "logit_0": 1.0, "logit_1": 0.0}
    with source.writing(folder) as output:
        groups.to_parquet(output / attributes.FILE)
        pd.DataFrame({"id": [4, 1]} | scores).to_parquet(output / "disc.parquet")
        pd.DataFrame({"id": [2]} | scores).to_parquet(output / "disc.shifted.parquet")
        source.commit(folder, output, {})
    archives.unpack(archives.pack(source, [folder], tmp_path), copy)
    kept = pd.read_parquet(copy.root / folder / attributes.FILE)
    pd.testing.assert_frame_equal(kept, groups.loc[[1, 2, 4]])


def test_the_committed_snapshot_is_small_and_has_no_text_or_weights():
    assert sum(path.stat().st_size for path in COMMITTED.rglob("*")) < 25e6
    kept = []
    for path in archives.listed(COMMITTED / "scores"):
        with tarfile.open(path) as archive:
            kept += archive.getnames()
            for name in (x for x in archive.getnames() if x.endswith(attributes.FILE)):
                groups = pd.read_parquet(archive.extractfile(name))
                assert {x for column in groups for x in groups[column].cat.categories} <= GROUPS
    assert len(kept) == len(set(kept)) > 0
    plain = {"manifest.json", "model.json", "timing.json", "results.parquet", "config.json"}
    plain.add(attributes.FILE)
    assert all(x.endswith(archives.SCORES) or x.rpartition("/")[2] in plain for x in kept)


def assert_the_manuals_example_gives_the_survey(store):
    manual, found = (ROOT / "docs/python.md").read_text(), {"api": api}
    (example,) = re.findall(r"attacks = api.results.*?(?=```)", manual, re.DOTALL)
    exec(example.replace('"results"', repr(str(store))), found)
    ours = found["paper"].query("shape == '1x96' and n_train == '4096'")
    survey = pd.read_csv(COMMITTED / "survey.csv").query("attack == 'gbm_logits'")
    means = (x.groupby("paradigm")["auroc"].mean() for x in (ours, survey.query("n_train == 4096")))
    pd.testing.assert_series_equal(*means, atol=1e-4)


@pytest.mark.slow
def test_the_committed_attacks_follow_from_the_committed_scores(tmp_path):
    """`make snapshot` reuses them, so a sample is run again here."""
    snapshot, store = Snapshot(COMMITTED), Store(tmp_path)
    snapshot.unpack(store)
    assert_the_manuals_example_gives_the_survey(tmp_path)
    graph = snapshot.graph(snapshot.studies["survey"], store)
    (table,) = ARTEFACTS["tables/survey"].node(graph).upstream.values()
    for node in list(table.upstream.values())[::41]:
        kept = json.loads((tmp_path / node.folder / "attacks.json").read_bytes())["scorings"]
        shutil.rmtree(tmp_path / node.folder)
        again = json.loads((build(node, graph.settings) / "attacks.json").read_bytes())["scorings"]
        for scoring, found in again.items():
            for name, attack in found["attacks"].items():
                expected = kept[scoring]["attacks"][name]["auroc"]  # trees depend on rounding
                assert attack["auroc"] == pytest.approx(
                    expected, abs=0.01 if "gbm" in name else 1e-4
                )
