"""Tables 5 and 6: the measured times of training and of inference."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _hardware_note(results: pd.DataFrame) -> str:
    return f"Measured on: {'; '.join(sorted(results['hardware'].unique()))}."


def _time_unit(longest: float) -> tuple[str, int]:
    """The largest unit of which the longest time has at least three, and its length in seconds."""
    for unit, seconds in (("hours", 3600), ("minutes", 60)):
        if longest >= 3 * seconds:
            return unit, seconds
    return "seconds", 1


def table5(results: pd.DataFrame) -> Drawing:
    unit, scale = _time_unit(results["seconds"].max())

    def range_over_datasets(models: pd.DataFrame) -> str:
        means = models.groupby("dataset")["seconds"].mean() / scale
        least, most = style.digits(means.min()), style.digits(means.max())
        return least if least == most else f"{least}–{most}"

    blocks = []
    for n_train, part in results.groupby("n_train", sort=False):
        rows = []
        for size, models in part.groupby("size", sort=False):
            cells = [
                range_over_datasets(runs) for _, runs in models.groupby("paradigm", sort=False)
            ]
            rows.append([style.size(size), *cells])
        blocks.append(Block(f"{style.rows(n_train).capitalize()} rows", rows))
    header = ["Size", *map(style.label, results["paradigm"].unique())]
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    notes = [
        f"The range over data sets ({datasets}) of the mean over {style.seeds(results)}.",
        "Times cover training steps and validation, but not start-up or checkpoints. Other jobs "
        "may have shared the machine.",
        _hardware_note(results),
    ]
    return Drawing(Table(f"Training time, in {unit}.", header, blocks), results, notes)


def table6(results: pd.DataFrame) -> Drawing:
    rows = []
    for size, models in results.groupby("size", sort=False):
        parameters = style.short_count(models["parameters"].max())
        rows.append([style.size(size), parameters, *map(style.digits, models["seconds"])])
    header = ["Size", "Parameters", *map(style.label, results["paradigm"].unique())]
    first = results.iloc[0]
    caption = f"Seconds to give the logits of {first['texts']:,} texts of {first['tokens']} tokens."
    notes = [f"The median of three timings, in FP32, with {first['classes']} classes."]
    for draws in results["noise_draws"].dropna().unique():
        notes.append(f"DIFF takes {draws:.0f} noise draws for each class.")
    notes += ["Parameters are those of the largest model in the row.", _hardware_note(results)]
    return Drawing(Table(caption, header, [Block("", rows)]), results, notes)
