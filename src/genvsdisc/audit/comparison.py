"""The last stage of an audit of a file: it compares the models, and recommends one."""

import json
import textwrap
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.files import read_outputs
from genvsdisc.audit import page, private, result
from genvsdisc.audit.advice import on_private_choice, recommend, to_try
from genvsdisc.audit.candidates import is_own_model, label
from genvsdisc.audit.specs import AuditSpec
from genvsdisc.audit.summary import Examined, Summary, by_group
from genvsdisc.data import attributes
from genvsdisc.data.roles import member_ids
from genvsdisc.models.registry import PARADIGM_OF
from genvsdisc.plotting.spreadsheet import write_csv
from genvsdisc.store.folders import Task

FATES = {  # of the rows that no model trains on, by role
    "nonmember": "held out",
    "validation": "validation",
    "tokenizer": "tokenizer",
    "duplicate": "repeat",
}


def _examined(spec: AuditSpec, task: Task, index: int, labels: list[str]) -> Examined:
    entry, exam = spec.entries[index], task.upstream[f"exam{index}"]
    path = task.upstream[f"logits{index}"] / f"{entry.scoring}.parquet"
    known = pd.read_parquet(task.upstream["details"] / attributes.FILE)
    (family,) = attributes.families(known.loc[pd.read_parquet(path, columns=["id"])["id"]]).values()
    groups, missed = by_group(read_outputs(path), labels, family)
    stored = json.loads((exam / "attacks.json").read_bytes())
    return Examined(
        name=entry.name,
        seed=entry.seed,
        report=stored["scorings"][entry.scoring],
        groups=groups,
        missed=missed,
        members=pd.read_parquet(exam / "members.parquet"),
        trained_rows=stored["model"]["n_members"],
        blind_auroc=stored["blind_auroc"],
        promise={key: value for key, value in stored["model"].items() if key in private.FIELDS},
    )


def _fates(spec: AuditSpec, task: Task, examined: list[Examined]) -> pd.DataFrame:
    """For each row of the file and each model, with its first seed: what became of the row."""
    fates: dict[str, Any] = {}
    for index, (entry, one) in enumerate(zip(spec.entries, examined, strict=True)):
        if entry.name in fates or not is_own_model(entry.name):
            continue
        data = task.upstream[f"data{index}"] / "rows.parquet"
        roles = pd.read_parquet(data, columns=["role"])["role"].to_numpy(dtype=str)
        fate = np.array([FATES.get(role, "not used") for role in roles], dtype=object)
        fate[member_ids(roles, one.trained_rows or "full", entry.seed)] = "trained, not attacked"
        fate[np.load(task.upstream[f"exam{index}"] / "attacked.npy")] = "attacked"
        fates[entry.name] = fate
    return pd.DataFrame(fates)


def _on_rows(fates: pd.DataFrame, choice: str | None, details: dict[str, Any]) -> list[str]:
    own, never = fates[choice or fates.columns[0]], (fates != "attacked").all(axis=1)
    counts = own.value_counts()
    left_out = [f"{n:,} with {reason}" for reason, n in details["dropped"].items() if n]
    left_out.append(f"{counts.get('repeat', 0):,} that repeat an earlier text")
    return [
        f"{len(fates):,} rows in {len(details['labels'])} classes. Every model is tested on the "
        f"same {counts['held out']:,} held-out rows, and {counts['validation']:,} others validate "
        f"and calibrate them. Left out: {', '.join(left_out)}.",
        f"{never.sum():,} rows ({never.mean():.0%}) were never assessed as training rows by any "
        f"model, and {(own != 'attacked').sum():,} not by {label(own.name)}. The audit cannot say "
        "how exposed those would be in a model that you train on them. rows.csv says, for each "
        "row and model, whether it was attacked, and if not, why.",
    ]


def _on_seeds(seeds: int) -> str:
    if seeds == 1:
        return "Seeds: 1."
    return (
        f"Seeds: {seeds}. The tables give means. The verdict on leakage and the exposed rows are "
        "of the first seed's model, which is the one that is exported."
    )


def _advice(
    spec: AuditSpec, summary: Summary, labels: list[str], promises: dict[str, dict[str, float]]
) -> tuple[str | None, list[str]]:
    models, broken = summary.models, private.broken(promises)
    if spec.epsilon:
        name = private.choice(list(promises))
        if name in broken:
            return None, [private.refusal(name)]
        return name, on_private_choice(models.loc[name], labels) + private.remarks(promises, name)
    sound = models[[PARADIGM_OF.get(name, name) not in broken for name in models.index]]
    defence = to_try(spec.command)
    return recommend(sound, labels, controls_pass=summary.controls_pass, defence=defence)


def run(spec: AuditSpec, task: Task) -> None:
    details = json.loads((task.upstream["details"] / "details.json").read_bytes())
    labels, rows = details["labels"], pd.read_parquet(task.upstream["data0"] / "rows.parquet")
    examined = [_examined(spec, task, index, labels) for index in range(len(spec.entries))]
    summary = Summary(examined)
    promises = {k: x.promise for k, x in summary.firsts.items() if x.promise and is_own_model(k)}
    choice, advice = _advice(spec, summary, labels, promises)
    fates = _fates(spec, task, examined)
    write_csv(fates.assign(id=details["ids"])[["id", *fates]], task.output / "rows.csv")
    chosen = choice or fates.columns[0]
    trained = rows[fates[chosen].isin(["attacked", "trained, not attacked"])]
    members = pd.DataFrame({"row": trained["id"], "label": trained["label"]})
    members["id"] = [details["ids"][row] for row in members["row"]]
    page.write_risks(task.output, members, summary.firsts[chosen], labels)
    seeds = len({one.seed for one in examined})
    about = page.About(
        title="Which classifier for this data?",
        source=spec.source,
        digest=spec.digest,
        warnings=[*map(private.refusal, private.broken(promises)), *spec.warnings],
        notes=[*_on_rows(fates, choice, details), *spec.notes, _on_seeds(seeds)],
        labels=labels,
        ids=details["ids"],
        texts=list(rows["text"]) if spec.show_text else None,
        advice=advice,
        choice=choice,
    )
    counts = {"read": len(rows), "members": examined[0].trained_rows}
    counts |= {role: int((rows["role"] == role).sum()) for role in ("nonmember", "duplicate")}
    counts["never_assessed"] = int((fates != "attacked").all(axis=1).sum())
    fields = {
        "recommendation": {"paradigm": choice, "reasons": advice},
        "rows": counts | {"dropped": details["dropped"]},
        "scale": spec.scale,
        "seeds": seeds,
        "epsilon": spec.epsilon,
        "privacy": promises,
        "stored": {
            entry.name: entry.stored | {"logits": f"extract/{task.upstream[f'logits{i}'].name}"}
            for i, entry in reversed(list(enumerate(spec.entries)))  # the first seed comes last
            if is_own_model(entry.name)
        },
    }
    result.write(task.output / "audit.html", summary, about, fields)
    tables = [table.text() for table in page.models_tables(summary.models, choice)[:2]]
    lines = [*tables, *(textwrap.fill(line, 100, break_on_hyphens=False) for line in advice)]
    (task.output / "summary.txt").write_text("\n".join(lines) + "\n", "utf-8")
