"""Tables 8 and 22: the overlap of scores in the LDA study, and its parameters."""

from typing import Any

import pandas as pd

from genvsdisc.papers.membership.results import overlaps
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

SMALL_OVERLAP = 0.1  # Table 8 gives the share of settings whose overlap is at most this


def table8(results: pd.DataFrame) -> Drawing:
    rows = overlaps(results).assign(small=lambda frame: frame["overlap"] <= SMALL_OVERLAP)
    data = rows.groupby(["d", "n_train"], as_index=False).agg(
        mean_overlap=("overlap", "mean"),
        median_overlap=("overlap", "median"),
        share_small=("small", "mean"),
        settings=("overlap", "size"),
    )
    cells = []
    for row in data.itertuples():
        averages = [f"{row.mean_overlap:.3f}", f"{row.median_overlap:.3f}"]
        cells.append([str(row.d), str(row.n_train), *averages, f"{row.share_small:.0%}"])
    header = ["d", "Training rows", "Mean overlap", "Median overlap"]
    header.append(f"Share at most {SMALL_OVERLAP:g}")
    caption = "The least overlap of members' and non-members' log p(x) under LDA (Lemma 3.3)."
    note = (
        f"Over {rows['mu'].nunique()} values of the class separation μ and {style.seeds(rows)}, "
        f"with a class prior of w = {rows['prior'].iloc[0]:g}. The CSV of Figure 3 has each run."
    )
    return Drawing(Table(caption, header, [Block("", cells)]), data, [note])


def table22(results: pd.DataFrame, study: dict[str, Any], seeds: list[int]) -> Drawing:
    toy = study["toy"]
    parameters = [
        ("w", "Share of the positive class", study["priors"]),
        ("μ", "Class separation in the core feature", study["mu"]),
        ("σ", "Standard deviation of the core feature", [toy["sigma"]]),
        ("σ noise", "Standard deviation of the other d - 1", [toy["sigma_noise"]]),
        ("d", "Dimensions", study["d"]),
        ("n train", "Members", study["n_train"]),
        ("n test", "Non-members", [toy["n_test"]]),
        ("ε", "Share of outliers, in Figure 30", [study["contamination"]]),
        ("τ", "Their standard deviation", [toy["outlier_scale"] * toy["sigma_noise"]]),
        ("seed", "Repetitions", seeds),
    ]
    rows = [[name, text, ", ".join(f"{v:g}" for v in values)] for name, text, values in parameters]
    table = Table(
        "The simulation's parameters.",
        ["Parameter", "Meaning", "Values"],
        [Block("", rows)],
        prose=True,
    )
    data = pd.DataFrame(rows, columns=["parameter", "meaning", "values"])
    return Drawing(table, data, ["Members and non-members come from one distribution."])
