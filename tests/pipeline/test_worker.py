"""A job that carries several models."""

import subprocess
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers import build, cell, settings

from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import JobFile, Order, Resources
from genvsdisc.pipeline.running import worker
from genvsdisc.store.folders import Store


def bundle(tmp_path, lanes=1, **overrides):
    chosen = settings(results=tmp_path / "store", **overrides)
    logits = [Graph(chosen).logits(cell(paradigm=name)) for name in ("ar", "disc", "par")]
    build(logits[0].upstream["tokens"], chosen)
    orders = [Order.of(each) for node in logits for each in (node.upstream["model"], node)]
    file = JobFile(orders=orders, execution=chosen.execution, resources=Resources(lanes=lanes))
    (tmp_path / "job.json").write_text(file.model_dump_json())
    store = Store(chosen.results)
    output = store.root / orders[0].folder / "done"
    return SimpleNamespace(path=tmp_path / "job.json", output=output, store=store, logits=logits)


def test_one_failing_model_does_not_stop_the_others(tmp_path):
    job = bundle(tmp_path, training={"ar": {"learning_rate": 1e30}})
    assert worker.work(job.path, job.output) == 1
    assert [job.store.has(node.folder) for node in job.logits] == [False, True, True]
    assert "diverged" in job.store.failure(job.logits[0].upstream["model"].folder)
    assert not job.output.exists()


def test_a_bundle_that_dies_keeps_what_it_finished_and_tries_its_killer_last(tmp_path, monkeypatch):
    job, real, begun = bundle(tmp_path), worker._build, []

    def deadly(order, file, store, runner):
        begun.append("-".join(order.folder.replace("/sst5", "").split("-")[:2]))
        if begun[-1] == "train-disc":
            store.scratch(order.folder).mkdir(parents=True, exist_ok=True)
            raise SystemExit(137)
        real(order, file, store, runner)

    monkeypatch.setattr(worker, "_build", deadly)
    for _ in range(2):
        with pytest.raises(SystemExit):
            worker.work(job.path, job.output)
        assert not job.output.exists()  # although that model is stored
    assert begun == [
        *("train-ar", "extract-ar", "train-disc"),
        *("train-par", "extract-par", "train-disc"),
    ]


def test_models_side_by_side_give_the_logits_of_one_at_a_time(tmp_path, warm_python):
    job = bundle(tmp_path, lanes=2)
    command = ["-m", "genvsdisc", "work", "--log", str(tmp_path / "job.log"), str(job.output)]
    subprocess.run([warm_python, *command], check=True)
    assert job.output.exists()
    alone = settings(results=tmp_path / "alone")
    for node, name in zip(job.logits, ("ar", "disc", "par"), strict=True):
        found, expected = job.store.root / node.folder, build(node, alone)
        frames = (pd.read_parquet(folder / f"{name}.parquet") for folder in (found, expected))
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def test_an_interrupted_extraction_goes_on_from_its_last_chunk(tmp_path, monkeypatch):
    from genvsdisc.models.paradigms import par
    from genvsdisc.training import extract

    monkeypatch.setattr(extract, "CHUNK", 16)
    monkeypatch.setattr(extract, "SLOW_SECONDS", 0)
    chosen, real, chunks = settings(results=tmp_path / "resumed"), par.Model.scores, []
    node = Graph(chosen).logits(cell(paradigm="par"))
    expected = build(node, settings(results=tmp_path / "whole"))

    def dying_once(self, rows, spec):
        chunks.append(rows[0].id)
        if len(chunks) == 4:
            raise SystemExit(143)
        return real(self, rows, spec)

    monkeypatch.setattr(par.Model, "scores", dying_once)
    with pytest.raises(SystemExit):
        build(node, chosen)
    found = build(node, chosen)
    assert len(chunks) == len(set(chunks)) + 1
    for path in expected.glob("*.parquet"):
        frames = pd.read_parquet(path), pd.read_parquet(found / path.name)
        pd.testing.assert_frame_equal(*frames, check_exact=True)
