"""Channels: what leaks through p(x), through p(y | x), and through both."""

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.attacks.registry import in_suite
from genvsdisc.metrics.controls import control_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mean
from genvsdisc.plotting.curves import curves, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

CHANNELS = {"marginal": "p(x)", "conditional": "p(y | x)", "joint": "Both: p(x, y)"}
FORMS = {"": "Mean per token", "_sum": "Sum over tokens"}


def figure(results: pd.DataFrame) -> Drawing:
    drawn = Figure(figsize=(7.5, 5), layout="constrained")
    grid = drawn.subplots(2, len(CHANNELS), sharey=True)
    for line, (suffix, form) in zip(grid, FORMS.items(), strict=True):
        for axes, (channel, title) in zip(line, CHANNELS.items(), strict=True):
            if len(rows := results[results["attack"] == channel + suffix]):
                curves(axes, rows, "auroc", "n_train")
            else:
                axes.set_xticks([])
            axes.axhline(0.5, **style.REFERENCE)
            axes.set(title=title * (not suffix), xlabel="Training rows" * bool(suffix))
        line[0].set(ylabel=f"{form}\nAUROC", ylim=(min(0.44, results["auroc"].min() - 0.02), 1.02))
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    sizes = ", ".join(style.models(size).lower() for size in results["size"].unique())
    style.legend(drawn, legend_handles(results), f"{datasets}; {sizes}")
    attacks = [channel + suffix for suffix in FORMS for channel in CHANNELS]
    attacks += [attack.name for attack in in_suite("channels") if attack.name not in attacks]
    rows = [
        [attack, *(mean(own.loc[own["attack"] == attack, "auroc"]) for _, own in by_paradigm)]
        for by_paradigm in [results.groupby("paradigm", sort=False)]
        for attack in attacks
    ]
    header = ["", *map(style.label, results["paradigm"].unique())]
    notes = [
        "Each attack is a threshold on one number. Only AR, P-AR-kpass and DIFF expose p(x); the "
        "others have p(y | x) alone, and no sum. Data sets are pooled. The CSV also has modified "
        "entropy. Grey line: chance.",
        *reading_notes(results),
        *control_notes(results.assign(likelihood=None)),
    ]
    return Drawing(
        drawn, results, notes, Table("Mean AUROC by channel.", header, [Block("", rows)])
    )
