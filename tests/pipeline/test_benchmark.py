import runpy

from helpers import settings

from genvsdisc.config.axes import Axes
from genvsdisc.config.project import project_dir
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.store.folders import Store


def test_the_attack_stage_reads_the_planning_benchmarks_logits(tmp_path):
    graph = Graph(settings(results=tmp_path, sizes="small", n_train="32"))
    runpy.run_path(str(project_dir() / "benchmarks/planning.py"))["fill_store"](graph)
    attacks = map(graph.attack, cells(select(graph.settings, Axes())))
    assert [Store(tmp_path).has(node.folder) for node in attacks] == [True] * 5
