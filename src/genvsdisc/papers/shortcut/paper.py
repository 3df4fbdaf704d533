"""Every figure and table of the shortcut paper, under its number there."""

from collections.abc import Iterator
from typing import Any

from genvsdisc.config.axes import Axes
from genvsdisc.data.catalogue import CIVIL
from genvsdisc.papers.inputs import Planner
from genvsdisc.papers.records import Artefact, Paper
from genvsdisc.papers.shortcut import grid
from genvsdisc.papers.shortcut.claims import CLAIMS


def figure(number: int, caption: str, drawer: str, plan: Planner, **more: Any) -> Artefact:
    name = f"figures/shortcut/fig{number}"
    return Artefact(name, caption, f"shortcut.figures.{drawer}", plan, **more)


def table(name: str, caption: str, drawer: str, plan: Planner, **more: Any) -> Artefact:
    return Artefact(f"tables/shortcut/{name}", caption, f"shortcut.tables.{drawer}", plan, **more)


# fmt: off
def _artefacts() -> Iterator[Artefact]:
    yield figure(1, "A discriminative network (MLP) against a generative one (MADE) on Gaussian "
                    "features, along each axis of the sweep.",
                 "sweeps:figure", grid.sweep("mlp"))
    yield figure(2, "The decision boundaries of a discriminative network (MLP) and a generative "
                    "one (MADE) on Gaussian features.",
                 "boundaries:figure", grid.boundaries("mlp"), also_in=("highlights",))
    yield figure(3, "The decision boundaries of the two transformers on Gaussian features.",
                 "boundaries:figure", grid.boundaries("transformer"))
    yield figure(4, "The two transformers on Gaussian features, along each axis of the sweep.",
                 "sweeps:figure", grid.sweep("transformer"))
    yield figure(5, "Accuracy on reviews whose writing style predicts the label, by how well it "
                    "does so.",
                 "styled:figure5",
                 grid.styled(Axes(sizes=("large", "pretrained"), n_train=("full",))))
    yield figure(6, "Accuracy on the styled reviews, by model size and training rows.",
                 "styled:figure6", grid.styled(Axes(), strongest_only=True))
    yield table("table1", "The comparisons, and what each holds fixed.",
                "counts:table1", grid.counts("mlp", "transformer", text=True))
    yield table("table2", "The sizes of the models.",
                "counts:table2", grid.counts("mlp", text=True))
    yield table("table3", "The sizes of the two toy models of equal width and depth.",
                "counts:table3", grid.counts("mlp", text=False))
    yield table("table4", "Overall and worst-group accuracy on CivilComments.",
                "civil:table4", grid.civil, only_on=(CIVIL,))
    yield table("rewrites", "Not in the paper: the quality of the rewrites in the two styles.",
                "rewrites:table", grid.rewrites, headline=True)
    yield table("grid", "Not in the paper: every model that is trained on the styled reviews.",
                "styled:grid", grid.styled(Axes()), optional=True)
# fmt: on


DEMO = table(
    "demo",
    "The toy models at the sweep's base point, where the shortcut mostly agrees with the label.",
    "toys:table",
    grid.base_point,
    also_in=("demo",),
    headline=True,
)
IDENTITIES = table(
    "identities",
    "Table 4's comparison on any data set with identities, and the accuracy of each group.",
    "civil:identities",
    grid.identities,
    also_in=("identities",),
)

PAPER = Paper(
    title="Shortcut paper",
    full_title=(
        "Generative vs Discriminative? Revisiting the Shortcut Learning Debate in Text "
        "Classification"
    ),
    description=(
        "It says that generative classifiers lean more on shortcuts, which are features that only "
        "happen to predict the label."
    ),
    topic="Shortcuts",
    artefacts=tuple(_artefacts()),
    extras=(DEMO, IDENTITIES),
    claims=CLAIMS,
)
