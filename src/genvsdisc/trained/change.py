"""The change from an earlier audit of the same rows, paired by row."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.findings import FPR
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.attacks.users import Assessed
from genvsdisc.data.rows import Floats
from genvsdisc.errors import UserError
from genvsdisc.metrics import within_class
from genvsdisc.pipeline.running.audit_folder import SCORES

DRAWS = 200
ROW = ["key", "member", "label"]  # what two audits agree on, if a row is the same
LEAST_SHARED = 0.9  # of the non-members
OPTIONS = ("serves", "references")  # those that change the attack
MEASURES = {"auroc": "AUROC", "tpr": "TPR at 1% FPR", "accuracy": "Accuracy"}


def answers_of(outputs: Outputs, labels: Sequence[str], keys: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame({"key": keys, "member": outputs.member})
    frame["label"] = np.array(labels)[outputs.label]
    frame["right"] = outputs.prediction == outputs.label
    frame["logit"] = outputs.logits[np.arange(len(keys)), outputs.label]
    return frame


def scores_of(found: Assessed, keys: list[str], references: int) -> pd.DataFrame:
    """What a later audit needs of this one."""
    attack = found.finding["attack"]
    frame = answers_of(found.outputs, found.labels, keys).assign(score=found.scores[attack])
    frame.attrs = {"serves": found.report["serves"], "references": references}
    frame.attrs |= {"attack": attack, "learned": ATTACKS[attack].learned}
    return frame


def earlier(folder: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(folder / SCORES, columns=[*ROW, "right", "logit", "score"])
        frame.attrs = {name: frame.attrs[name] for name in (*OPTIONS, "learned")}
    except (OSError, ValueError, KeyError):
        raise UserError(
            f"{folder} has no readable {SCORES}. --against takes the folder of an earlier `audit "
            "--model` or `attack --out`. Run that audit again if it lacks the file."
        ) from None
    return frame


def paired(before: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """The rows of either audit. Members may have been added or dropped, and a dropped text may now
    be a non-member."""
    either = before.merge(now, "outer", ROW, suffixes=("_before", "_now"), indicator="audit")
    shared = either["audit"] == "both"
    sides = shared.groupby(either["member"])
    is_unique = before["key"].is_unique and now["key"].is_unique
    if not is_unique or sides.mean()[False] < LEAST_SHARED or sides.sum()[True] < 2:
        raise UserError(
            "The audit of --against was of other rows. Give the same non-members, mostly the same "
            "members and the same names of classes. For `attack`, give each row its own `id`."
        )
    dropped = (either["member"] & (either["audit"] == "left_only")).sum()
    if dropped and (either["logit_now"] - either["logit_before"]).abs().max() < 1e-3:
        raise UserError(
            f"This model answers as in the earlier audit, so it was still trained on the "
            f"{dropped:,} members that are now left out. Train it again without them."
        )
    return either


def _measures(rows: pd.DataFrame, version: str) -> list[float]:
    """On all the rows of that audit. The members that were kept after it would not do: they were
    chosen for their low scores in it."""
    rows = rows[rows[f"score_{version}"].notna()]
    accuracy = rows.loc[~rows["member"], f"right_{version}"].astype(float).mean()
    rows = rows[rows.groupby("label")["member"].transform("nunique") == 2]
    evidence = rows[f"score_{version}"].to_numpy(), rows["member"].to_numpy()
    label = pd.factorize(rows["label"])[0]
    found = within_class.false_positive_rates(*evidence, label)[evidence[1]] <= FPR
    return [within_class.auroc(*evidence, label)[0], found.mean(), accuracy]


def change(before: pd.DataFrame, now: pd.DataFrame) -> dict[str, Any]:
    """Each audit keeps its own attack. The 95% intervals are from a bootstrap within each class
    and side, and do not allow for the luck of a training run."""
    either = paired(before, now).drop(columns="key")

    def measured(rows: pd.DataFrame) -> Floats:
        return np.array([_measures(rows, "before"), _measures(rows, "now")])  # (2, measures)

    rng, strata = np.random.default_rng(0), either.groupby(["label", "member"]).indices.values()
    draws = (np.concatenate([rng.choice(x, len(x)) for x in strata]) for _ in range(DRAWS))
    changes = [np.diff(measured(either.iloc[rows]), axis=0)[0] for rows in draws]
    half = 1.96 * np.std(changes, axis=0, ddof=1)
    if before.attrs["learned"] or now.attrs["learned"]:
        half[:2] *= np.sqrt(2)  # see `roc.auroc_interval`
    member = either.loc[either["audit"] == "both", "member"]
    found: dict[str, Any] = {"members": int(member.sum()), "nonmembers": int((~member).sum())}
    for name, (old, new), h in zip(MEASURES, measured(either).T, half, strict=True):
        interval = [new - old - h, new - old + h]
        found[name] = {"before": old, "now": new, "change": new - old, "change_ci": interval}
    if FPR * found["nonmembers"] < 1:
        found["tpr"] = None
    differ = [name for name in OPTIONS if before.attrs[name] != now.attrs[name]]
    return found | {"options_differ": differ}
