"""Tables 5 and 6: measured time to train and to answer."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _hardware(results: pd.DataFrame) -> str:
    return f"Measured on: {'; '.join(sorted(results['hardware'].unique()))}."


def table5(results: pd.DataFrame) -> Drawing:
    units = (("hours", 3600), ("minutes", 60), ("seconds", 1))
    unit, scale = next((u for u in units if results["seconds"].max() >= 3 * u[1]), units[-1])

    def span(models: pd.DataFrame) -> str:
        means = models.groupby("dataset")["seconds"].mean() / scale
        return "–".join(dict.fromkeys(style.digits(x) for x in (means.min(), means.max())))

    blocks = [
        Block(
            f"{style.rows(n_train).capitalize()} rows",
            [
                [
                    style.size(size),
                    *(span(own) for _, own in models.groupby("paradigm", sort=False)),
                ]
                for size, models in part.groupby("size", sort=False)
            ],
        )
        for n_train, part in results.groupby("n_train", sort=False)
    ]
    header = ["Size", *map(style.label, results["paradigm"].unique())]
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    notes = [
        f"The range over data sets ({datasets}) of the mean over {style.seeds(results)}.",
        "Steps and validation, without start-up or checkpoints. Other jobs may have run beside.",
        _hardware(results),
    ]
    return Drawing(Table(f"Training time, in {unit}.", header, blocks), results, notes)


def table6(results: pd.DataFrame) -> Drawing:
    rows = [
        [style.size(size), style.count(own["parameters"].max()), *map(style.digits, own["seconds"])]
        for size, own in results.groupby("size", sort=False)
    ]
    header = ["Size", "Parameters", *map(style.label, results["paradigm"].unique())]
    first = results.iloc[0]
    caption = f"Seconds to give the logits of {first['texts']:,} texts of {first['tokens']} tokens."
    notes = [
        f"The median of three, in FP32, with {first['classes']} classes.",
        *(
            f"DIFF takes {n:.0f} noise draws a class."
            for n in results["noise_draws"].dropna().unique()
        ),
        "Parameters: of the largest model in the row.",
        _hardware(results),
    ]
    return Drawing(Table(caption, header, [Block("", rows)]), results, notes)
