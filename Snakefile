# What does it cost a text classifier to model its inputs?
#
#   prepare -> rewrite -> tokenize -> train -> extract -> attack or evaluate -> aggregate -> draw
#
# Each stage stores its result in results/<stage>/<name>-<key>/, where the key is a hash of all that
# decides it. docs/workflow.md explains the rules.

from snakemake.utils import min_version

from genvsdisc.pipeline.running.controller import Controller
from genvsdisc.pipeline.running.remote import LOGS_VARIABLE, STORE_VARIABLE, RemoteJob
from genvsdisc.pipeline.running.snakemake_internals import is_controller

min_version("9.27")

# The controller lays --configfile and --config over config.yaml, validates them, and plans the run.
RUN = Controller(workflow, config) if is_controller(workflow) else RemoteJob()


pathvars:
    results=RUN.store,
    logs=RUN.logs,
    figures=f"{RUN.out}figures",
    tables=f"{RUN.out}tables",
    pages=f"{RUN.out}report",


envvars:
    STORE_VARIABLE,
    LOGS_VARIABLE,


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/targets.smk"


rule all:
    """Every figure and table of every paper, and the report."""
    default_target: True
    input:
        target("all"),


onstart:
    RUN.start()


onsuccess:
    RUN.succeed()


onerror:
    RUN.fail()
