# prepare -> rewrite -> tokenize -> train -> extract -> attack or evaluate -> aggregate -> draw -> publish

import sys
from pathlib import Path

from snakemake.settings.enums import Quietness
from snakemake.utils import min_version

from genvsdisc.artefacts.registry import GROUPS, SUFFIXES
from genvsdisc.driver.remote import RemoteRun
from genvsdisc.driver.run import Run
from genvsdisc.driver.targets import PAGES

min_version("9.27")

PYTHON = sys.executable
if workflow.is_main_process:
    RUN = Run(Path(workflow.basedir), config, workflow.resource_settings.cores)
else:
    RUN = RemoteRun()
# With a limit on the rate of jobs, Snakemake starts a timer that never ends for each finished one,
# and soon fills a core. Its default limit, 100 a second, is never reached here.
limit = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
if limit and limit.max_jobs / limit.timespan >= 100:
    workflow.scheduling_settings.max_jobs_per_timespan = None
if RUN.too_long_to_list:
    workflow.output_settings.quiet = {Quietness.RULES, Quietness.PROGRESS}


include: "workflow/rules/targets.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/publish.smk"


if workflow.is_main_process:

    onstart:
        RUN.start()

    onsuccess:
        RUN.succeed()

    onerror:
        RUN.fail()
