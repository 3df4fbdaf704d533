"""`genvsdisc run [TARGET...]`."""

import os
from argparse import Namespace
from typing import NoReturn

from genvsdisc.pipeline.running.launch import snakemake_command


def run(args: Namespace) -> NoReturn:
    command = snakemake_command(args.arguments)
    os.execv(command[0], command)  # so that signals reach Snakemake itself
