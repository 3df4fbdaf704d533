"""Tables 1 to 3: the comparisons, and their models' parameters as counted on the modules."""

import pandas as pd

from genvsdisc.papers.shortcut.looks import model_label
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

COUNTED = "Counted on the modules that are trained, with two classes."


def _pair(models: pd.DataFrame) -> str:
    return ", ".join(
        f"{model_label(row.model)} ({style.count(row.parameters)})" for row in models.itertuples()
    )


def table1(results: pd.DataFrame) -> Drawing:
    mlp, text = results[results["model"].isin(["mlp", "made"])], results.dropna(subset="size")
    transformers = results[results["model"].str.endswith("_transformer")]
    largest = _pair(text.drop_duplicates("model", keep="last"))
    toy, family = "Data, width, depth, optimiser, stopping", "The model family: "
    rows = [
        ["Gaussian toy", _pair(mlp), toy, "Fitting p(y | x) or p(x | y)", "Controlled"],
        ["Tabular transformer", _pair(transformers), toy, "That, and the mask", "Controlled"],
        [
            "Styled reviews",
            f"Four paradigms, up to {largest}",
            "Sentences, styles, correlation, training size",
            family + "backbone, loss, scoring",
            "Observational",
        ],
        [
            "CivilComments",
            "The same",
            "Comments, groups, layers, width",
            "The same",
            "Observational",
        ],
    ]
    header = ["Experiment", "Models", "Held fixed", "Varied", "Evidence"]
    table = Table("The comparisons, and what each controls.", header, [Block("", rows)], prose=True)
    return Drawing(table, results, [f"In brackets: parameters. {COUNTED}"])


def _rows(models: pd.DataFrame) -> list[list[str]]:
    def name(row: pd.Series) -> str:
        size = row.get("size")
        return model_label(row["model"]) + (
            f", {style.size(size).lower()}" if pd.notna(size) else ""
        )

    return [
        [name(row), *(f"{row[column]:,}" for column in ("layers", "width", "parameters"))]
        for _, row in models.iterrows()
    ]


HEADER = ["Model", "Layers", "Width", "Parameters"]


def table2(results: pd.DataFrame) -> Drawing:
    is_toy = results["size"].isna()
    blocks = [Block("Toys", _rows(results[is_toy])), Block("Text", _rows(results[~is_toy]))]
    note = "DISC is BERT and AR is GPT-2. Weights that two layers share count once."
    return Drawing(Table("The models' sizes.", HEADER, blocks), results, [COUNTED, note])


def table3(results: pd.DataFrame) -> Drawing:
    caption = f"The matched toy models, on {results['features'].iloc[0]} features."
    note = "As in the paper, MADE's count includes the weights that its masks hold at zero."
    return Drawing(Table(caption, HEADER, [Block("", _rows(results))]), results, [COUNTED, note])
