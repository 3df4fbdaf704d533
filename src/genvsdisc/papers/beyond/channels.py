"""How much leaks through each channel of a model: through p(x), p(y | x), and both together."""

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.attacks.registry import in_suite
from genvsdisc.metrics.controls import accuracy_note, control_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mean
from genvsdisc.plotting.curves import curves, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

CHANNELS = {"marginal": "p(x)", "conditional": "p(y | x)", "joint": "Both: p(x, y)"}
FORMS = {"": "Mean per token", "_sum": "Sum over tokens"}  # by the suffix of the attack's name


def _summary(results: pd.DataFrame) -> Table:
    attacks = [channel + suffix for suffix in FORMS for channel in CHANNELS]
    attacks += [attack.name for attack in in_suite("channels") if attack.name not in attacks]
    paradigms = [models for _, models in results.groupby("paradigm", sort=False)]
    rows = [
        [attack, *(mean(models.loc[models["attack"] == attack, "auroc"]) for models in paradigms)]
        for attack in attacks
    ]
    header = ["", *map(style.label, results["paradigm"].unique())]
    return Table("Mean AUROC by channel.", header, [Block("", rows)])


def figure(results: pd.DataFrame) -> Drawing:
    fig = Figure(figsize=(7.5, 5), layout="constrained")
    grid = fig.subplots(2, len(CHANNELS), sharey=True)
    for line, (suffix, form) in zip(grid, FORMS.items(), strict=True):
        for axes, (channel, title) in zip(line, CHANNELS.items(), strict=True):
            rows = results[results["attack"] == channel + suffix]
            if len(rows):
                curves(axes, rows, "auroc", "n_train")
            else:
                axes.set_xticks([])
            axes.axhline(0.5, **style.REFERENCE)
            if suffix:  # the lower line of panels
                axes.set_xlabel("Training rows")
            else:
                axes.set_title(title)
        line[0].set(ylabel=f"{form}\nAUROC", ylim=(min(0.44, results["auroc"].min() - 0.02), 1.02))
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    sizes = ", ".join(style.models(size).lower() for size in results["size"].unique())
    style.legend(fig, legend_handles(results), f"{datasets}; {sizes}")
    notes = [
        "Each attack is a threshold on one number. Only AR, P-AR-kpass and DIFF expose p(x). The "
        "others expose only p(y | x), and have no sum over tokens. Data sets are pooled. "
        "The CSV also has the modified-entropy attack and GBM-channels. Grey line: chance.",
        *reading_notes(results),
        accuracy_note(results),
        *control_notes(results.assign(likelihood=None)),
    ]
    return Drawing(fig, results, notes, _summary(results))
