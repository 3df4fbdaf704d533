"""The workflow's own steps. They are no part of the public interface."""

import logging
from argparse import Namespace

from genvsdisc import worker
from genvsdisc.driver import publish as publishing


def work(args: Namespace) -> int:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("genvsdisc").setLevel(logging.INFO)
    return worker.work(args.job)


def publish(args: Namespace) -> int:
    publishing.publish(args.folder, args.files)
    return 0
