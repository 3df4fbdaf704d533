"""The last stage of an audit of a file: it compares the models, and recommends one."""

import json
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.audit import page, private, result
from genvsdisc.audit.advice import on_private_choice, recommend, to_try
from genvsdisc.audit.candidates import is_own_model
from genvsdisc.audit.judging import examined_of, on_test_file
from genvsdisc.audit.specs import AuditSpec
from genvsdisc.audit.summary import Examined, Summary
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


def _fates(spec: AuditSpec, task: Task, examined: list[Examined]) -> pd.DataFrame:
    """For each row of the file and each model, with its first seed: what became of the row."""
    fates: dict[str, Any] = {}
    for index, (entry, one) in enumerate(zip(spec.entries, examined, strict=True)):
        if entry.name in fates or not is_own_model(entry.name):
            continue
        data = task.upstream[f"data{index}"] / "rows.parquet"
        roles = pd.read_parquet(data, columns=["role"])["role"].to_numpy(dtype=str)
        fate = np.array([FATES.get(role, "not used") for role in roles], dtype=object)
        scored = pd.read_parquet(task.upstream[f"exam{index}"] / "answers.parquet").query("member")
        trained = scored["id"].to_numpy()
        if len(trained) != one.trained_rows:  # only a sample of them was scored
            trained = member_ids(roles, one.trained_rows or "full", entry.seed)
        fate[trained] = "trained, not attacked"
        fate[scored.loc[scored["attacked"], "id"]] = "attacked"
        fates[entry.name] = fate
    return pd.DataFrame(fates)


def _on_rows(fates: pd.DataFrame, chosen: Examined, details: dict[str, Any]) -> list[str]:
    own, never = fates[chosen.name], (fates != "attacked").all(axis=1)
    counts = own.value_counts()
    left_out = [f"{n:,} with {reason}" for reason, n in details["dropped"].items() if n]
    left_out.append(f"{counts.get('repeat', 0):,} that repeat an earlier text")
    return [
        f"{len(fates):,} rows in {len(details['labels'])} classes. Every model is tested on the "
        f"same {counts['held out']:,} held-out rows. Left out: {', '.join(left_out)}.",
        f"{never.sum():,} rows ({never.mean():.0%}) were never assessed as training rows by any "
        f"model. {chosen.title} was attacked on {(own == 'attacked').sum():,}. The audit cannot "
        "say how exposed the others would be in a model that you train on them. rows.csv says, for "
        "each row and model, whether it was attacked, and if not, why.",
    ]


def _on_judging(spec: AuditSpec, firsts: Iterable[Examined]) -> list[str]:
    if spec.epsilon:
        return []
    chosen = [f"{one.title}: {k} = {v:g}" for one in firsts for k, v in one.setting.items()]
    rows = "the test file"
    if not spec.tested:
        rows = (
            "rows that it never saw: the held-out ones, those of its cross-validation if it had "
            "one, and the validation rows if it is the fine-tuned encoder"
        )
    return [
        f"For the recommendation and the groups, each model is judged on {rows}. Choosing by "
        "those figures lifts the winner's a little.",
        f"Cross-validation on the training rows chose these settings. {'; '.join(chosen)}.",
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
            return None, [private.refusal(models.at[name, "title"])]
        remarks = private.remarks(promises, name, models.at[name, "title"])
        lines = on_private_choice(models.loc[name], labels, trusted=summary.controls_pass)
        return name, lines + remarks
    sound = models[[PARADIGM_OF.get(name, name) not in broken for name in models.index]]
    return recommend(
        sound,
        labels,
        controls_pass=summary.controls_pass,
        grouped=spec.grouped,
        defence=to_try(spec.command),
    )


def run(spec: AuditSpec, task: Task) -> None:
    details = json.loads((task.upstream["details"] / "details.json").read_bytes())
    labels, rows = details["labels"], pd.read_parquet(task.upstream["data0"] / "rows.parquet")
    examined = examined_of(spec, task, rows, labels)
    summary, warnings = Summary(examined), list(spec.warnings)
    if difference := on_test_file(spec, task, rows):
        summary.controls_pass = False
        for one in examined:
            one.report["leak"] = None
        warnings.append(
            f"The test file is unlike the training file: {difference}. The attacks take that for "
            "leakage, so their figures are too high. To measure the leakage, audit without --test."
        )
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
    refusals = [private.refusal(summary.firsts[name].title) for name in private.broken(promises)]
    notes = [*_on_rows(fates, summary.firsts[chosen], details), *spec.notes]
    about = page.About(
        title="Which classifier for this data?",
        source=spec.source,
        digest=spec.digest,
        warnings=[*refusals, *warnings],
        notes=[*notes, *_on_judging(spec, summary.firsts.values()), _on_seeds(seeds)],
        labels=labels,
        ids=details["ids"],
        texts=list(rows["text"]) if spec.show_text else None,
        advice=advice,
        choice=choice,
        grouped=spec.grouped,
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
    utility, leakage, mistakes = page.models_tables(summary.models, choice, grouped=spec.grouped)
    shown = [utility, leakage, mistakes] if spec.grouped else [utility, leakage]
    tables = [table.text() for table in shown]
    legend = "A dash: too few rows. †: no better than the commonest class."
    tables.append(f"{legend}\nTheir names for `export --paradigm`: {', '.join(fates)}.\n")
    lines = [*tables, *(textwrap.fill(line, 100, break_on_hyphens=False) for line in advice)]
    (task.output / "summary.txt").write_text("\n".join(lines) + "\n", "utf-8")
