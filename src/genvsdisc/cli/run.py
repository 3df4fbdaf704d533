"""`genvsdisc run [TARGET...]`."""

import runpy
import sys
from argparse import Namespace

from genvsdisc.pipeline.running.launch import snakemake_arguments


def run(args: Namespace) -> int:
    """Snakemake runs in this process, so signals reach it, and one during its start is ours."""
    sys.argv[1:] = snakemake_arguments(args.arguments)
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
    return 0
