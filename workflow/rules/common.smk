# What the rules share. The plan answers each question about a job, so these functions only pass
# the job's wildcards on to it.

from genvsdisc.papers.registry import ARTEFACTS, PAPERS, paper_of
from genvsdisc.pipeline.running.launch import job_command
from genvsdisc.pipeline.running.resources import requested, resource_names
from genvsdisc.pipeline.running.snakemake_internals import uses_conda

GENVSDISC = job_command(conda=uses_conda(workflow))
# With `exec`, Slurm's SIGTERM reaches the worker, which then writes a checkpoint.
WORK = f"exec {GENVSDISC} work --log {{log:q}} {{output:q}}"
PUBLISH = f"{GENVSDISC} publish {{params.stored:q}} {{output:q}} 2> {{log:q}}"


def upstream(stage):
    """The markers of the results that a job needs, and that the store still lacks."""
    return lambda wildcards: RUN.stage_inputs(f"{stage}/{wildcards.name}")


def priority(stage):
    if RUN.counts_only:  # no job will be shown or run, and a function costs a second at full size
        return 0
    return lambda wildcards: RUN.resources(f"{stage}/{wildcards.name}").priority


def threads_for(stage):
    return lambda wildcards: RUN.resources(f"{stage}/{wildcards.name}").threads


def resources_for(stage):
    """Memory and a GPU; on a cluster, also the time limit, the account and the partition."""

    def resource(name):
        return lambda wildcards, attempt: requested(
            RUN.resources(f"{stage}/{wildcards.name}"), attempt, RUN.cluster
        )[name]

    return {name: resource(name) for name in resource_names(RUN.cluster)}


def target(name):
    """A function, so that a target is planned only when it is asked for."""
    return lambda wildcards: RUN.target_inputs(name)


def in_report(path, folder):
    """Marks a figure or table for `snakemake --report`, under the paper that it belongs to."""
    return report(
        path,
        caption="../report/artefact.rst",
        category=lambda wildcards: paper_of(f"{folder}/{wildcards.name}").title,
        subcategory=folder.capitalize(),
        labels=lambda wildcards: {"name": ARTEFACTS[f"{folder}/{wildcards.name}"].title},
    )
