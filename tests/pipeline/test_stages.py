"""The stages that `highlights` does not reach, each built in this process."""

import json

import pandas as pd
from helpers import build, cell, settings

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph


def test_measure_times_each_paradigm(tmp_path):
    chosen = settings(results=tmp_path, paradigms="disc,ar", sizes="small")
    build(ARTEFACTS["tables/table6"].node(Graph(chosen)), chosen)
    timed = pd.concat(map(pd.read_parquet, tmp_path.glob("measure/*/results.parquet")))
    assert (set(timed["paradigm"]), (timed["seconds"] > 0).all()) == ({"disc", "ar"}, True)


def test_evaluate_counts_each_held_out_sentence_in_both_styles(tmp_path):
    chosen = settings(results=tmp_path)
    node = Graph(chosen).shortcut.group_accuracies(cell(dataset="sst2", correlation=0.9))
    found = json.loads((build(node, chosen) / "groups.json").read_text())
    (styles,) = found["families"].values()
    assert sum(group["count"] for group in styles["groups"]) == 2 * found["test"]["rows"]
