"""What the figures and the table of the styled study share.

That study rewrites reviews in two styles, so that the style predicts the label in training.
"""

import pandas as pd

from genvsdisc.papers.shortcut.tables import rewrites

ACCURACIES = {
    "accuracy": "Accuracy, styles\nas in training",
    "shifted_accuracy": "Accuracy,\nrandom styles",
    "worst_group_accuracy": "Worst-group\naccuracy",
}
METHOD_NOTE = (
    "At 90/10, nine positive sentences in ten are in Gen-Z style, and nine negative ones in ten "
    "are Shakespearean. For random styles, every test sentence is scored in both styles. A group "
    "is one style with one label."
)


def groups_and_warnings(results: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The results mix rows on the accuracy of groups with rows on the quality of the rewrites.
    This returns the former, and any warnings that the latter give."""
    is_group = results["paradigm"].notna()
    groups = results[is_group].dropna(axis=1, how="all")
    integers = dict.fromkeys(("seed", "count", "n_members", "parameters"), int)
    groups = groups.astype(integers | {"collapsed": bool, "beats_majority": bool, "learned": bool})
    return groups, rewrites.warnings(results[~is_group])
