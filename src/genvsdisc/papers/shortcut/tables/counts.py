"""Tables 1 to 3: what each experiment compares, and how many parameters its models have."""

import pandas as pd

from genvsdisc.papers.shortcut.looks import model_label
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

HEADER = ["Model", "Layers", "Width", "Parameters"]
COUNT_NOTE = "Parameters are counted on the networks as we build them, with two classes."


def _names_with_counts(models: pd.DataFrame) -> str:
    return ", ".join(
        f"{model_label(row.model)} ({style.short_count(row.parameters)})"
        for row in models.itertuples()
    )


def table1(results: pd.DataFrame) -> Drawing:
    mlp, text = results[results["model"].isin(["mlp", "made"])], results.dropna(subset="size")
    transformers = results[results["model"].str.endswith("_transformer")]
    largest = _names_with_counts(text.drop_duplicates("model", keep="last"))
    toy_fixed = "Data, width, depth, optimiser, stopping"
    text_varied = "The model family: backbone, loss, scoring"
    rows = [
        [
            "Gaussian toy",
            _names_with_counts(mlp),
            toy_fixed,
            "The objective: p(y | x) or p(x | y)",
            "Controlled",
        ],
        [
            "Tabular transformer",
            _names_with_counts(transformers),
            toy_fixed,
            "The objective and the attention mask",
            "Controlled",
        ],
        [
            "Styled reviews",
            f"Four paradigms, up to {largest}",
            "Sentences, styles, correlation, training size",
            text_varied,
            "Observational",
        ],
        [
            "CivilComments",
            "As for the styled reviews",
            "Comments, groups, layers, width",
            text_varied,
            "Observational",
        ],
    ]
    header = ["Experiment", "Models", "Held fixed", "Varied", "Evidence"]
    table = Table("The comparisons, and what each controls.", header, [Block("", rows)], prose=True)
    return Drawing(table, results, [f"In brackets: parameters. {COUNT_NOTE}"])


def _size_rows(models: pd.DataFrame) -> list[list[str]]:
    rows = []
    for _, model in models.iterrows():
        name = model_label(model["model"])
        if pd.notna(model.get("size")):  # only text models have a size
            name += f", {style.size(model['size']).lower()}"
        rows.append([name, *(f"{model[key]:,}" for key in ("layers", "width", "parameters"))])
    return rows


def table2(results: pd.DataFrame) -> Drawing:
    is_toy = results["size"].isna()
    blocks = [
        Block("Toys", _size_rows(results[is_toy])),
        Block("Text", _size_rows(results[~is_toy])),
    ]
    note = "DISC is BERT and AR is GPT-2. Weights that two layers share count once."
    return Drawing(Table("The models' sizes.", HEADER, blocks), results, [COUNT_NOTE, note])


def table3(results: pd.DataFrame) -> Drawing:
    caption = f"The toy models of equal width and depth, on {results['features'].iloc[0]} features."
    note = "As in the paper, MADE's count includes the weights that its masks hold at zero."
    return Drawing(
        Table(caption, HEADER, [Block("", _size_rows(results))]), results, [COUNT_NOTE, note]
    )
