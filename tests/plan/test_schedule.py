import pytest
from helpers import settings

from genvsdisc.artefacts.registry import ARTEFACTS
from genvsdisc.plan.grid import Graph
from genvsdisc.plan.nodes import walk
from genvsdisc.plan.schedule import Schedule


@pytest.mark.parametrize("isolate", [False, True])
def test_each_node_is_in_one_job_that_waits_for_its_inputs(tmp_path, isolate):
    chosen = settings(scale="quick", results=tmp_path)
    graph, schedule = Graph(chosen), Schedule(chosen, isolate=isolate)
    roots = [ARTEFACTS[name].node(graph) for name in ("figures/fig2", "tables/table2")]
    for root in roots:
        schedule.add([root])
    assert sorted(n.key for n in schedule.nodes) == sorted(n.key for n in walk(roots))
    for job in schedule.jobs.values():
        needs = {schedule.job_of(parent) for node in job.nodes for parent in node.upstream.values()}
        assert needs == set(job.after)
        assert job not in needs
    trainings = [job for name, job in schedule.jobs.items() if name.startswith("train/")]
    assert len(schedule.models) == 5 * 3 * 2
    assert (len(trainings) == len(schedule.models)) == isolate
