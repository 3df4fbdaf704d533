"""The change from an earlier audit of the same rows, paired by row."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.findings import FPR
from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.attacks.users import Assessed
from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.errors import UserError
from genvsdisc.metrics import within_class
from genvsdisc.pipeline.running.audit_folder import SCORES

DRAWS = 200
OPTIONS = ("serves", "references")  # those that change the attack
MEASURES = {"auroc": "AUROC", "tpr": "TPR at 1% FPR", "accuracy": "Accuracy"}


def scores_of(found: Assessed, keys: list[str], references: int) -> pd.DataFrame:
    """What a later audit needs of this one."""
    outputs, attack = found.outputs, found.finding["attack"]
    frame = pd.DataFrame({"key": keys, "member": outputs.member, "score": found.scores[attack]})
    frame["label"] = np.array(found.labels)[outputs.label]
    frame["right"] = outputs.prediction == outputs.label
    frame.attrs = {"serves": found.report["serves"], "references": references}
    frame.attrs |= {"attack": attack, "learned": ATTACKS[attack].learned}
    return frame


def earlier(folder: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(
            folder / SCORES, columns=["key", "member", "label", "score", "right"]
        )
        frame.attrs = {name: frame.attrs[name] for name in (*OPTIONS, "learned")}
    except (OSError, ValueError, KeyError):
        raise UserError(
            f"{folder} has no readable {SCORES}. --against takes the folder of an earlier `audit "
            "--model` or `attack --out`. Run that audit again if it lacks the file."
        ) from None
    return frame


def paired(before: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """The rows of both. Members may have been added or dropped, but no row may differ."""
    both = before.merge(now, on="key", suffixes=("_before", ""))
    same = (both["member"] == both["member_before"]) & (both["label"] == both["label_before"])
    sides = both.groupby("label")["member"].transform("nunique")
    if not same.all() or both["key"].duplicated().any() or (sides == 2).sum() < 4:
        raise UserError(
            "The audit of --against was of other rows. Give the same non-members, mostly the same "
            "members and the same names of classes. For `attack`, give each row its own `id`."
        )
    return both[sides == 2]


def _measures(scores: Floats, right: Bools, member: Bools, label: Ints) -> list[float]:
    found = within_class.false_positive_rates(scores, member, label)[member] <= FPR
    return [within_class.auroc(scores, member, label)[0], found.mean(), right[~member].mean()]


def change(before: pd.DataFrame, now: pd.DataFrame) -> dict[str, Any]:
    """Each audit keeps its own attack. The 95% intervals are from a bootstrap within each class
    and side, and do not allow for the luck of a training run."""
    both = paired(before, now)
    member, label = both["member"].to_numpy(), pd.factorize(both["label"])[0]
    versions = [[both[x + end].to_numpy() for x in ("score", "right")] for end in ("_before", "")]

    def measured(rows: Ints) -> Floats:
        each = [_measures(a[rows], b[rows], member[rows], label[rows]) for a, b in versions]
        return np.array(each)  # (2, measures)

    rng, strata = np.random.default_rng(0), both.groupby(["label", "member"]).indices.values()
    draws = (np.concatenate([rng.choice(x, len(x)) for x in strata]) for _ in range(DRAWS))
    half = 1.96 * np.std([np.diff(measured(rows), axis=0)[0] for rows in draws], axis=0, ddof=1)
    if before.attrs["learned"] or now.attrs["learned"]:
        half[:2] *= np.sqrt(2)  # see `roc.auroc_interval`
    found: dict[str, Any] = {"members": int(member.sum()), "nonmembers": int((~member).sum())}
    for name, (old, new), h in zip(MEASURES, measured(np.arange(len(both))).T, half, strict=True):
        interval = [new - old - h, new - old + h]
        found[name] = {"before": old, "now": new, "change": new - old, "change_ci": interval}
    if FPR * found["nonmembers"] < 1:
        found["tpr"] = None
    differ = [name for name in OPTIONS if before.attrs[name] != now.attrs[name]]
    return found | {"options_differ": differ}
