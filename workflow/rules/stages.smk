# One rule for each stage of the store. They differ only in the job files that they are given.
# `genvsdisc.driver.run` says why the output is a receipt.

from genvsdisc.plan.schedule import STAGES


def job_resource(stage, name):
    return lambda wildcards: RUN.resources(f"{stage}/{wildcards.job}", wildcards.run)[name]


def job_priority(stage):
    """Earlier stages first and long jobs first, so that no core idles at the end."""
    seconds = job_resource(stage, "seconds")
    return lambda wildcards: 10**7 * STAGES[::-1].index(stage) + min(seconds(wildcards), 10**7 - 1)


for stage in STAGES:

    rule:
        name:
            stage
        input:
            lambda wildcards, stage=stage: RUN.inputs(f"{stage}/{wildcards.job}"),
        output:
            touch("logs/{run}/" + stage + "/{job}.done"),
        log:
            "logs/{run}/" + stage + "/{job}.log",
        priority: job_priority(stage)
        threads: job_resource(stage, "threads")
        params:
            job="logs/{run}/" + stage + "/{job}.json",
        shell:
            "exec {PYTHON:q} -m genvsdisc work {params.job:q} >> {log:q} 2>&1"
