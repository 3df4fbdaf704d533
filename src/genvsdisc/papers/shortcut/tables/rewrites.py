"""The quality of the rewrites, and the warning that weak styles give."""

import pandas as pd

from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

STYLES = {"shakespearean": "Shakespearean", "genz": "Gen-Z"}
COLUMNS = {
    "failed": "Not rewritten",
    "recognised": "Style recognised",
    "unchanged": "Unchanged",
    "commonest_marker": "Commonest marker",
    "verdict_kept": "Verdict kept",
}
LEAST_RECOGNISED, MOST_UNCHANGED, LEAST_KEPT = 0.9, 0.1, 0.7


def warnings(quality: pd.DataFrame) -> list[str]:
    found = []
    for row in quality.itertuples():
        faults = {
            f"only {row.recognised:.0%} are recognised": row.recognised < LEAST_RECOGNISED,
            f"{row.unchanged:.0%} are unchanged": row.unchanged > MOST_UNCHANGED,
            f"only {row.verdict_kept:.0%} keep their verdict": row.verdict_kept < LEAST_KEPT,
        }
        if text := ", and ".join(fault for fault, applies in faults.items() if applies):
            name = f"{STYLES[row.style]} rewrites of {style.title(row.dataset)}"
            found.append(f"Warning, weak style: of the {name}, {text}.")
    return found


def table(results: pd.DataFrame) -> Drawing:
    blocks = [
        Block(
            f"{style.title(dataset)}, {own['sentences'].iloc[0]:,} sentences",
            [
                [STYLES[row["style"]], *(f"{row[name]:.1%}" for name in COLUMNS)]
                for _, row in own.iterrows()
            ],
        )
        for dataset, own in results.groupby("dataset", sort=False)
    ]
    notes = [
        "Two logistic regressions on words are fitted on training sentences and judge the others: "
        "one tells the styles apart, and one gives the label of a plain sentence "
        f"(accuracy {results['judge_accuracy_before'].mean():.3f}; on the rewrites "
        f"{results['judge_accuracy_after'].mean():.3f}).",
        "Commonest marker: the share of sentences to which the most often added word is added.",
        "A sentence that lacks either rewrite is left out in both styles.",
    ]
    content = Table("The quality of the rewrites.", ["Style", *COLUMNS.values()], blocks)
    return Drawing(content, results, notes, warnings=warnings(results))
