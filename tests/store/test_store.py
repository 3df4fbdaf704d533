import errno
import json
import shutil
import threading

import pytest
from helpers import build, cell, settings

from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.store.files import sha256
from genvsdisc.store.folders import Store


@pytest.fixture
def chosen(tmp_path):
    return settings(results=tmp_path)


def to_run(node, chosen):
    schedule = Schedule(chosen, Machine())
    schedule.add([node])
    return [n.spec.stage for n in schedule.missing]


def test_a_manifest_describes_its_folder(chosen):
    node = Graph(chosen).tokens("sst5", 300)
    folder = build(node, chosen)
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["format"], manifest["key"]) == (1, node.key)
    assert manifest["spec"] == {"tokenizer": 300, "max_length": 32}
    assert manifest["upstream"] == {"data": node.upstream["data"].folder}
    assert manifest["files"]["tokens.npz"]["sha256"] == sha256(folder / "tokens.npz")
    assert {"versions", "commit", "device", "created", "seconds"} <= manifest.keys()
    assert not list((chosen.results / ".work").glob("*/*"))


def test_a_deleted_folder_is_rebuilt_only_if_something_needs_it(chosen):
    node = Graph(chosen).attack(cell())
    build(node, chosen)
    shutil.rmtree(chosen.results / "train")
    assert to_run(node, chosen) == []
    shutil.rmtree(chosen.results / "attack")
    assert to_run(node, chosen) == ["attack"]
    shutil.rmtree(chosen.results / node.upstream["logits"].folder)
    assert to_run(node, chosen) == ["train", "extract", "attack"]


def test_a_full_disk_marks_nothing_finished(chosen, monkeypatch):
    def half_written(path, **arrays):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    node = Graph(chosen).tokens("sst5", 300)
    with monkeypatch.context() as patch:
        patch.setattr("numpy.savez_compressed", half_written)
        with pytest.raises(UserError, match=r"No space left.*Free some space"):
            build(node, chosen)
    assert not (chosen.results / node.folder).exists()
    assert to_run(node, chosen) == ["tokenize"]
    build(node, chosen)
    assert Store(chosen.results).damage(node.folder) is None


def test_a_cut_off_copy_is_rebuilt_and_set_aside(chosen):
    node = Graph(chosen).data("sst5")
    rows = build(node, chosen) / "rows.parquet"
    whole = rows.read_bytes()
    rows.write_bytes(whole[:100])
    build(node, chosen)
    assert rows.read_bytes() == whole
    assert len(list(chosen.results.glob(".damaged/prepare/*/rows.parquet"))) == 1


def test_a_changed_byte_is_never_computed_on(chosen):
    graph = Graph(chosen)
    rows = build(graph.data("sst5"), chosen) / "rows.parquet"
    rows.write_bytes(rows.read_bytes()[:-1] + b"?")
    with pytest.raises(UserError, match=r"damaged: rows\.parquet differs"):
        build(graph.tokens("sst5", 300), chosen)


def test_a_newer_format_is_refused_and_left_alone(chosen):
    node = Graph(chosen).data("sst5")
    manifest = build(node, chosen) / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    with pytest.raises(UserError, match="Update genvsdisc"):
        build(node, chosen)
    assert json.loads(manifest.read_text())["format"] == 2


def test_workers_that_race_build_a_folder_once(chosen, monkeypatch):
    calls, barrier = [], threading.Barrier(4)

    def runner(spec, task):
        calls.append(spec)
        (task.output / "rows").touch()
        threading.Event().wait(0.3)

    def racer():
        barrier.wait()
        build(node, chosen)

    monkeypatch.setattr("genvsdisc.data.prepare.run", runner)
    node = Graph(chosen).data("sst5")
    threads = [threading.Thread(target=racer) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(calls) == 1
    assert Store(chosen.results).has(node.folder)
