"""From cells of the grid to the nodes that compute them."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

from genvsdisc.plan.catalogue import CATALOGUE
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.paradigms import PARADIGMS
from genvsdisc.plan.settings import AXES, Axes, Settings
from genvsdisc.plan.sources import source_of
from genvsdisc.plan.specs import (
    AggregateSpec,
    AttackSpec,
    BlindSpec,
    Cell,
    DataSpec,
    ExtractSpec,
    TokensSpec,
    TrainingSize,
    TrainSpec,
)


def select(settings: Settings, wanted: Axes, *, subset: bool = True) -> Axes:
    """An artefact's axes. A subset key replaces an axis. Else the artefact gets what it wants
    of the scale's grid, or the whole axis if the grid has none of that."""
    chosen: dict[str, list[Any]] = {}
    for axis in AXES:
        grid = getattr(settings.grid, axis)
        asked = getattr(settings.subset, axis) if subset else ()
        values = asked or [value for value in getattr(wanted, axis) if value in grid] or grid
        chosen[axis] = list(dict.fromkeys(values))
    # The order in which a user lists these is no reason for another key.
    chosen["paradigms"].sort(key=list(PARADIGMS).index)
    chosen["sizes"].sort(key=list(settings.models).index)
    chosen["n_train"].sort(key=lambda n: float("inf") if n == "full" else n)
    chosen["seeds"].sort()
    return Axes(**chosen)


def cells(axes: Axes) -> list[Cell]:
    return [
        Cell(dataset=dataset, paradigm=paradigm, size=size, n_train=n_train, seed=seed)
        for dataset, paradigm, size, n_train, seed in product(*(getattr(axes, a) for a in AXES))
    ]


class Graph:
    """Builds each node once, however many artefacts need it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        for name in ("data", "tokens", "blind", "attack"):
            setattr(self, name, cache(getattr(self, name)))

    def data(self, dataset: str) -> Node:
        spec = DataSpec(
            dataset=dataset,
            classes=CATALOGUE[dataset].classes,
            source=source_of(dataset, self.settings),
            roles=self.settings.roles,
        )
        return Node.of(spec, dataset)

    def tokens(self, dataset: str, tokenizer: str | int) -> Node:
        spec = TokensSpec(tokenizer=tokenizer, max_length=self.settings.max_length)
        name = f"bpe{tokenizer}" if isinstance(tokenizer, int) else tokenizer.rpartition("/")[2]
        return Node.of(spec, f"{dataset}-{name}", data=self.data(dataset))

    def model(self, cell: Cell) -> Node:
        info, shape = PARADIGMS[cell.paradigm], self.settings.models[cell.size]
        spec = TrainSpec(
            paradigm=cell.paradigm,
            paradigm_version=info.version,
            architecture=shape,
            recipe=self.settings.training[cell.paradigm],
            n_train=cell.n_train,
            seed=cell.seed,
            precision=self.settings.precision,
        )
        size = f"{shape.layers}x{shape.width}"
        name = f"{cell.dataset}-{cell.paradigm}-{size}-n{cell.n_train}-seed{cell.seed}"
        tokenizer = getattr(self.settings.tokenizers, info.tokenizer)
        return Node.of(spec, name, tokens=self.tokens(cell.dataset, tokenizer))

    def logits(self, cell: Cell) -> Node:
        model = self.model(cell)
        noisy = "noise" in PARADIGMS[cell.paradigm].options
        spec = ExtractSpec(noise_draws=self.settings.noise_draws if noisy else None)
        return Node.of(spec, model.name, model=model, tokens=model.upstream["tokens"])

    def blind(self, dataset: str, n_train: TrainingSize, seed: int) -> Node:
        name = f"{dataset}-blind-n{n_train}-seed{seed}"
        return Node.of(BlindSpec(n_train=n_train, seed=seed), name, data=self.data(dataset))

    def attack(self, cell: Cell) -> Node:
        logits, blind = self.logits(cell), self.blind(cell.dataset, cell.n_train, cell.seed)
        spec = AttackSpec(settings=self.settings.attack)
        return Node.of(spec, logits.name, logits=logits, blind=blind)

    def aggregate(self, chosen: Sequence[Cell]) -> Node:
        upstream = {str(index): self.attack(cell) for index, cell in enumerate(chosen)}
        return Node.of(AggregateSpec(cells=tuple(chosen)), f"{len(chosen)}-models", **upstream)
