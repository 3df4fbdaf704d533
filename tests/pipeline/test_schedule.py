import pytest
from helpers import settings

from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.estimate import estimate
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import Resources
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.resources import requested
from genvsdisc.pipeline.running.targets import Targets
from genvsdisc.store.keys import walk


@pytest.mark.parametrize("isolate", [False, True])
def test_each_node_is_in_one_job_that_waits_for_its_inputs(tmp_path, isolate):
    chosen = settings(scale="quick", results=tmp_path)
    graph, schedule = Graph(chosen), Schedule(chosen, Machine(), keep_going=isolate)
    roots = [ARTEFACTS[name].node(graph) for name in ("figures/fig2", "tables/table2")]
    for root in roots:
        schedule.add([root])
    assert sorted(n.key for n in schedule.missing) == sorted(n.key for n in walk(roots))
    for job in schedule.jobs.values():
        for index, node in enumerate(job.nodes):
            earlier = [*job.nodes[:index], *(done for other in job.after for done in other.nodes)]
            assert set(node.upstream.values()) <= set(earlier)
        assert job not in job.after
    for node in schedule.stage("extract"):
        assert schedule.job_of(node) is schedule.job_of(node.upstream.get("model", node))
    trainings = [job for name, job in schedule.jobs.items() if name.startswith("train/")]
    assert len(schedule.stage("train")) == 5 * 3 * 3
    assert (len(trainings) == len(schedule.stage("train"))) == isolate


def on_cluster(tmp_path, **overrides):
    chosen = settings(scale="paper", results=tmp_path, **overrides)
    schedule = Schedule(chosen, Machine.detect(chosen, None, cluster=True))
    schedule.add([ARTEFACTS["tables/grid"].node(Graph(chosen))])
    return schedule


def test_requests_follow_the_model_and_the_data_and_only_models_get_a_gpu(tmp_path):
    subset = {"datasets": "sst5,imdb", "paradigms": "ar", "n_train": "full", "seeds": 0}
    jobs = on_cluster(tmp_path, prune=False, **subset).jobs

    def needs(prefix):
        return next(job.resources for name, job in jobs.items() if name.startswith(prefix))

    assert {job.rule for job in jobs.values() if job.resources.gpu} == {"train", "extract"}
    assert needs("extract/sst5-blind").gpu == 0
    small, large, long = map(
        needs, ["train/sst5-ar-1x64", "train/sst5-ar-12x", "train/imdb-ar-12x"]
    )
    assert small.seconds < large.seconds < long.seconds / 5
    assert small.mem_mb < large.mem_mb < long.mem_mb
    on_cpus = on_cluster(tmp_path, datasets="sst5", n_train=128, seeds=0, device="cpu").jobs
    assert not any(job.resources.gpu for job in on_cpus.values())


@pytest.mark.slow
def test_both_papers_take_few_jobs_and_few_short_ones_on_a_gpu(tmp_path):
    chosen = settings(scale="paper", results=tmp_path)
    targets = Targets(Graph(chosen))
    targets.resolve(["all"])
    schedule = Schedule(chosen, Machine.detect(chosen, None, cluster=True))
    schedule.add(targets.roots)
    on_gpu = [job.resources.seconds for job in schedule.jobs.values() if job.resources.gpu]
    assert estimate(schedule).jobs <= 2500  # those that Slurm is given
    assert sum(seconds < 300 for seconds in on_gpu) < 0.05 * len(on_gpu)
    assert estimate(schedule).gpu_jobs == len(on_gpu)
    bundles = [job for job in schedule.jobs.values() if job.resources.gpu and len(job.nodes) > 4]
    assert max(job.resources.seconds for job in bundles) <= 1800


def test_only_small_models_share_a_gpu_and_only_if_asked(tmp_path):
    subset = {"datasets": "sst5", "paradigms": "disc", "n_train": 128}
    assert {job.resources.lanes for job in on_cluster(tmp_path, **subset).jobs.values()} == {1}
    # Each of these takes longer than a bundle may, and four seeds still fill a GPU's lanes.
    subset |= {"datasets": "imdb", "n_train": "full", "sizes": "large,gpt2_xl", "seeds": "0,1,2,3"}
    jobs = on_cluster(tmp_path, models_per_gpu=4, **subset).jobs.values()
    trained = [job for job in jobs if job.rule == "train"]
    assert sorted(("12x768" in job.name, job.resources.lanes) for job in trained) == [
        *[(False, 1)] * 4,
        (True, 4),
    ]
    assert all(job.resources.threads >= job.resources.lanes for job in jobs)
    assert all(job.resources.lanes == 1 for job in jobs if job.rule != "train")


def test_a_retry_asks_for_more_up_to_the_sites_limit():
    site = {"account": 123, "partition": "gpu", "cpu_partition": "cpu", "gpu_type": "a100"}
    cluster = settings(cluster=site | {"max_hours": 4}).cluster
    asked = [
        requested(Resources(seconds=1500, mem_mb=4000, gpu=1), n, cluster) for n in (1, 2, 3, 4)
    ]
    assert [a["runtime"] for a in asked] == [60, 120, 240, 240]
    assert [a["mem_mb"] for a in asked] == [4000, 6000, 8000, 10000]
    names = ("gpu", "gpu_model", "slurm_partition", "slurm_account")
    assert [asked[0][name] for name in names] == [1, "a100", "gpu", "123"]
    assert [requested(Resources(), 1, cluster)[name] for name in names] == [
        None,
        None,
        "cpu",
        "123",
    ]


def test_work_under_way_is_awaited_without_a_gpu(tmp_path):
    one = {"datasets": "sst5", "paradigms": "ar", "sizes": "small", "n_train": 128, "seeds": 0}
    first = on_cluster(tmp_path, **one)
    (model,) = first.stage("train")
    assert not any(name.startswith("wait/") for name in first.jobs)
    with first.store.lock(model.folder):
        waiting = on_cluster(tmp_path, **one).job_of(model).after[-1]
    assert (waiting.name.split("/")[0], waiting.nodes[0].key, waiting.resources.gpu) == (
        "wait",
        model.key,
        0,
    )
