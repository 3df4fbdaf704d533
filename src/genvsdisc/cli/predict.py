"""`genvsdisc predict DIR FILE`."""

import sys
from argparse import Namespace

import numpy as np
import pandas as pd

from genvsdisc.classifiers.base import load
from genvsdisc.cli.context import announce_reading, teller
from genvsdisc.data.readers.unlabelled import read_texts
from genvsdisc.pipeline.running.console import say
from genvsdisc.plotting.spreadsheet import write_csv


def run(args: Namespace) -> int:
    announce_reading(args.file)
    ids, texts, warnings = read_texts(args.file, args.text, args.encoding)
    for warning in warnings:
        say(f"Warning: {warning}")
    model, tell = load(args.model), teller()
    answers = model.answers(texts, lambda done: tell(f"Scored {done:,} of {len(texts):,} texts"))
    rows = pd.DataFrame({"id": ids, "prediction": np.array(model.labels)[answers.prediction]})
    shares = pd.DataFrame(model.probabilities(answers), columns=model.labels).add_prefix("prob_")
    write_csv(rows.join(shares), sys.stdout)
    return 0
