# One rule for each stage of the store. They differ only in the job files that they are given.
# `genvsdisc.driver.run` says why the output is a receipt.

from genvsdisc.plan.schedule import WAIT
from genvsdisc.plan.store import STAGES

# The other rules need the internet, or take seconds, and stay on the login node.
SUBMITTED = ("train", "extract", "attack", "simulate", "measure")


def need(stage, name):
    return lambda wildcards: getattr(RUN.needs(f"{stage}/{wildcards.job}", wildcards.run), name)


def resource(stage, name):
    return lambda wildcards, attempt: RUN.resource(
        f"{stage}/{wildcards.job}", wildcards.run, name, attempt
    )


for stage in (*STAGES, WAIT):

    rule:
        name:
            stage
        input:
            lambda wildcards, stage=stage: RUN.inputs(f"{stage}/{wildcards.job}"),
        output:
            touch("logs/{run}/" + stage + "/{job}.done"),
        priority: need(stage, "priority")
        localrule: stage not in SUBMITTED
        threads: need(stage, "threads")
        resources:
            **{name: resource(stage, name) for name in RUN.resource_names if stage in SUBMITTED},
        params:
            job="logs/{run}/" + stage + "/{job}.json",
            # Not under `log`, which Snakemake would delete before a retry.
            log="logs/{run}/" + stage + "/{job}.log",
        shell:
            "exec {PYTHON:q} -m genvsdisc work {params.job:q} >> {params.log:q} 2>&1"
