"""Table 21: pretrained models after fine-tuning, under the paper's attack and our strongest."""

from collections.abc import Mapping
from pathlib import PurePath

import pandas as pd

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.models.registry import PARADIGM_OF, PARADIGMS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import mark_if_weak, mean, mean_std, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

HEADER = [
    *("Model", "Accuracy", "On its members", "Epochs kept"),
    *("GBM-logits", "Strongest", "Most often", "TPR at 1%"),
]


def _row(name: str, models: pd.DataFrame) -> list[str]:
    paper, strongest, at_low_fpr = (
        models[models["attack"] == x] for x in ("gbm_logits", "strongest", "strongest_tpr")
    )
    return [
        name,
        mark_if_weak(mean_std(paper["accuracy"]), paper),
        f"{paper['member_accuracy'].mean():.2f}",
        style.digits(paper["kept_epoch"].mean()),
        mean_std(paper["auroc"], 3),
        mean_std(strongest["auroc"], 3),
        ATTACKS[strongest["chosen"].mode()[0]].label,
        mean(at_low_fpr["tpr_at_0.01"].astype(float)),
    ]


def table21(results: pd.DataFrame, checkpoints: Mapping[str, Mapping[str, str]]) -> Drawing:
    """`checkpoints` has each size's pretrained models, by family."""

    def name_of(size: str, scoring: str) -> str:
        family = PARADIGMS[PARADIGM_OF[scoring]].family
        return PurePath(checkpoints[size].get(family, size)).name

    results = results.assign(model=list(map(name_of, results["size"], results["paradigm"])))
    blocks = []
    for (_, dataset, n_train), part in results.groupby(["size", "dataset", "n_train"], sort=False):
        rows = [
            _row(f"{style.label(scoring)}, {model}", models)
            for (scoring, model), models in part.groupby(["paradigm", "model"], sort=False)
        ]
        blocks.append(Block(f"{style.title(dataset)}, {style.training_rows(n_train)}", rows))
    note = (
        "GBM-logits is the paper's attack. The strongest is chosen among all of ours that need no "
        "reference model, on other rows than those that it scores. On both sides, some of them "
        "know the public model. The true-positive rate (TPR) has a choice of its own."
    )
    table = Table("Accuracy, and AUROC, after fine-tuning a pretrained model.", HEADER, blocks)
    return table_drawing(table, results, note)
