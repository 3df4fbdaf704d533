"""On few rows, is a generative model as accurate as an encoder, and does it leak no more?"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from genvsdisc.data.catalogue import SAME_SENTENCES
from genvsdisc.metrics.controls import control_notes, is_weak
from genvsdisc.metrics.intervals import RISK, UNSEEN_ROWS, Estimate, paired_change
from genvsdisc.papers.beyond.defences import strongest
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import WEAK_NOTE, mark_if_weak, mean
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

MOST_LOSS, MOST_RISE = 0.02, 0.03  # in accuracy, and in AUROC
LEAST_SEEDS = 5
PAIRED_ON = ["dataset", "size", "n_train", "seed"]


def verdict(accuracy: Estimate, auroc: Estimate, settings: int, *, learned: bool = True) -> str:
    """A yes needs every setting's yes, so each may take the whole risk. One no is enough for a no,
    so the settings and the two measures divide it. A model that has not learned has nothing to
    leak and is easy to match, so it allows no yes."""
    if learned and accuracy.interval()[0] > -MOST_LOSS and auroc.interval()[1] < MOST_RISE:
        return "yes"
    risk = RISK / (2 * settings)
    if accuracy.effect + accuracy.margin(risk) < -MOST_LOSS:
        return "no"
    return "no" if auroc.effect - auroc.margin(risk) > MOST_RISE else "inconclusive"


def _warnings(models: pd.DataFrame, searched_on: Sequence[str]) -> list[str]:
    warnings, searched = [], {SAME_SENTENCES.get(name, name) for name in searched_on}
    if seen := [x for x in models["dataset"].unique() if SAME_SENTENCES.get(x, x) in searched]:
        names = ", ".join(map(style.title, seen))
        warnings.append(f"The recipes were chosen on the text of {names}, so this is no fair test.")
    if models["seed"].nunique() < LEAST_SEEDS:
        warnings.append(f"The question is meant to be judged on {LEAST_SEEDS} seeds.")
    return warnings


def table(results: pd.DataFrame, searched_on: Sequence[str]) -> Drawing:
    """The encoder's rows come first in `results`."""
    attacks = strongest.attack_rows(results)
    models = strongest.by_model(attacks)
    side = models["paradigm"].map(style.label) + ", " + models["recipe"]
    names, rows = list(side.unique()), []
    settings = models.groupby(["dataset", "size", "n_train"], sort=False)
    for (dataset, _, n_train), part in settings:
        encoder, generative = (part[side[part.index] == name] for name in (names[0], names[-1]))
        accuracy, auroc = (
            paired_change(generative, encoder, PAIRED_ON, value) for value in ("accuracy", "auroc")
        )
        # Each seed draws its own members, so those of all seeds limit how well the AUROC is known.
        known_from = min(encoder["n_members"].sum(), encoder["n_nonmembers"].min())
        auroc = replace(auroc, least_margin=UNSEEN_ROWS / known_from)
        rows.append(
            [
                f"{style.title(dataset)}, {style.training_rows(n_train)}",
                " / ".join(mark_if_weak(mean(x["accuracy"]), x) for x in (encoder, generative)),
                accuracy.text(),
                " / ".join(mean(x["auroc"]) for x in (encoder, generative)),
                auroc.text(),
                verdict(accuracy, auroc, len(settings), learned=not is_weak(part).any()),
            ]
        )
    found = {row[-1] for row in rows}
    answer = next(word for word in ("no", "inconclusive", "yes") if word in found)
    caption = (
        f"Is the generative model ({names[-1]}) as accurate as the encoder ({names[0]}), and does "
        f"it leak no more? {answer.capitalize()}."
    )
    notes = [
        f"Cells give encoder / generative, as means over {style.seeds(models)}. A difference is "
        "paired by seed and row, with its 95% interval. Yes needs every line to rule out a loss of "
        f"{MOST_LOSS} in accuracy and a rise of {MOST_RISE} in AUROC, with models that have "
        "learned. No needs one line to show "
        f"either, at a risk of 5% divided among {2 * len(settings)} tests.",
        f"Both recipes were chosen on {', '.join(map(style.title, searched_on))}.",
        strongest.note(attacks),
        *([WEAK_NOTE] if is_weak(models).any() else []),
        *control_notes(attacks),
    ]
    header = ["Data", "Accuracy", "Difference", "AUROC", "Difference", "Verdict"]
    content = Table(caption, header, [Block("", rows)])
    return Drawing(content, attacks, notes, warnings=_warnings(models, searched_on))
