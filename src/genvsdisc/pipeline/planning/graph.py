"""From cells of the grid, each of which stands for one model, to the nodes that compute them."""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import product
from typing import Any

from genvsdisc.attacks.registry import run_with, versions
from genvsdisc.config.axes import Axes
from genvsdisc.config.derived import for_shortcuts, on_grid
from genvsdisc.config.settings import Settings
from genvsdisc.data.catalogue import CATALOGUE, OWN
from genvsdisc.data.model_ids import model_id
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.selection import cells
from genvsdisc.pipeline.planning.sources import described, named_classes, require_groups, source_of
from genvsdisc.store.files import sha256, slug
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.base import Spec, TrainingSize
from genvsdisc.store.specs.data import (
    MODEL_BACKENDS,
    DataSpec,
    FetchSpec,
    FileSource,
    LocalSource,
    OwnGroups,
    RewriteSpec,
    StyledSpec,
    TokensSpec,
)
from genvsdisc.store.specs.results import (
    LEAST_JUDGED,
    AggregateSpec,
    AttackSpec,
    BlindSpec,
    Cell,
    Departure,
    GroupsAggregateSpec,
    GroupsSpec,
    Mitigation,
    Suite,
)
from genvsdisc.store.specs.training import (
    DEFAULT_RECIPE,
    REFERENCE,
    SEARCHED,
    TUNED,
    ExtractSpec,
    PublicSpec,
    Recipe,
    TrainSpec,
    TuneSpec,
)


class Graph:
    """Builds each node once, however many artefacts need it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.drawn: dict[str, Node] = {}  # by artefact
        self.departures: dict[str, tuple[Departure, ...]] = {}  # of each from its paper
        shared = ("_data", "rewrites", "tokens", "tuning", "logits", "blind", "attack", "aggregate")
        for name in (*shared, "recipe", "_attack_spec"):
            setattr(self, name, cache(getattr(self, name)))

    @cached_property
    def shortcut(self) -> "Graph":
        return Graph(for_shortcuts(self.settings))

    @cached_property
    def survey(self) -> "Graph":
        return Graph(on_grid(self.settings, self.settings.survey))

    def recipe(self, paradigm: str, name: str, size: str | None = None) -> Recipe:
        return self.settings.recipe_for(paradigm, name, size)

    def rewrites(self, dataset: str) -> Node:
        chosen = self.settings.rewriter
        try:
            model = sha256(chosen.path) if chosen.path else chosen.sha256 or chosen.model
        except OSError as error:
            raise UserError(
                f"Cannot read {chosen.path}: {error.strerror}. Correct rewriter.path."
            ) from None
        prompts = chosen.prompts if chosen.backend in MODEL_BACKENDS else None
        spec = RewriteSpec(backend=chosen.backend, model=model, prompts=prompts)
        data = self.data(dataset, None)
        return Node.of(spec, f"{data.name}-{chosen.backend}", data=data)

    def data(self, dataset: str, correlation: float | None = None, grouped: bool = False) -> Node:
        """A user's own rows have their groups only if `grouped`, or if roles depend on those."""
        own = self.settings.own_datasets.get(dataset)
        groups = (
            described(own).groups if own and (grouped or self.settings.roles.per_group) else None
        )
        return self._data(dataset, correlation, groups)

    def _data(self, dataset: str, correlation: float | None, groups: OwnGroups | None) -> Node:
        source = source_of(dataset, self.settings)
        classes = (source if isinstance(source, FileSource) else CATALOGUE[dataset]).classes
        keyed = OWN if isinstance(source, FileSource) else dataset
        if correlation:
            styled = StyledSpec(dataset=keyed, classes=classes, correlation=correlation)
            return Node.of(styled, f"{keyed}-style{correlation}", rewrites=self.rewrites(dataset))
        roles = self.settings.roles
        spec = DataSpec(dataset=keyed, classes=classes, source=source, roles=roles, groups=groups)
        return Node.of(spec, keyed)

    def tokens(
        self,
        dataset: str,
        tokenizer: str | int,
        correlation: float | None = None,
        public: bool = False,
        grouped: bool = False,
    ) -> Node:
        fitted_on_own = isinstance(tokenizer, int) and dataset in self.settings.own_datasets
        spec = TokensSpec(
            tokenizer=tokenizer,
            max_length=self.settings.max_length,
            public=public,
            no_rare_terms=fitted_on_own and not public,
        )
        name = f"bpe{tokenizer}" if isinstance(tokenizer, int) else slug(tokenizer)
        data = self.data(dataset, correlation, grouped)
        return Node.of(spec, f"{data.name}-{name}", data=data)

    def class_names(self, dataset: str) -> tuple[str, ...]:
        """Empty if the classes are only numbers."""
        names = named_classes(dataset, self.settings)
        return names if any(map(str.isalpha, "".join(names))) else ()

    def is_tuned(self, paradigm: str, recipe: str) -> bool:
        """A recipe that names a learning rate or a batch size is trained with just that. So is a
        private one, since every trial of a search would spend its budget again."""
        settings = self.settings
        if not (settings.tune and paradigm in settings.search.paradigms):
            return False
        if self.recipe(paradigm, recipe).dp:
            return False
        return settings.overlays[recipe].get(paradigm, {}).keys().isdisjoint(SEARCHED)

    def model(self, cell: Cell) -> Node:
        recipe = self.recipe(cell.paradigm, cell.recipe, cell.size)
        if cell.fixed_epochs:
            budget = {"epochs": cell.fixed_epochs, "steps": None, "patience": None, "keep": "last"}
            recipe = recipe.model_copy(update=budget)
        elif cell.snapshots and recipe.dp:  # its noise must cover every step that it takes
            recipe = recipe.model_copy(update={"epochs": cell.snapshots[-1], "steps": None})
        if not self.is_tuned(cell.paradigm, cell.recipe):
            return self._trained(cell, recipe, "")
        # The tuning overrides these two, so their configured values must not enter the key.
        recipe = recipe.model_copy(update=self._candidates(cell.size)[0])
        tuning = self.tuning(cell.dataset, cell.paradigm, cell.size, cell.recipe)
        return self._trained(cell, recipe, TUNED, tuning=tuning)

    def _trained(self, cell: Cell, recipe: Recipe, suffix: str, **upstream: Node) -> Node:
        info, size = PARADIGMS[cell.paradigm], self.settings.models[cell.size]
        architecture = size.for_paradigm(cell.paradigm)
        if adapters := recipe.defences("adapter"):
            self._require_pretrained(cell, *adapters)
        if recipe.group_prompt and not cell.correlation:
            require_groups(cell.dataset, self.settings)
        recipe, names = self._with_names(cell, recipe)
        # Published data needs no secrecy, and its results can then be repeated.
        secret = bool(recipe.dp) and self._is_given(cell.dataset)
        spec = TrainSpec(
            secret=secret,
            class_names=names,
            paradigm=cell.paradigm,
            paradigm_version=info.version,
            architecture=architecture,
            recipe=recipe.keyed(),
            n_train=cell.n_train,
            seed=cell.seed,
            precision=self.settings.precision,
            reference=cell.reference,
            snapshots=cell.snapshots,
        )
        _, tokenizer = self.settings.tokenizer_for(cell.paradigm, cell.size)
        tokenizer = model_id(tokenizer) if isinstance(tokenizer, str) else tokenizer
        shape = f"{size.layers}x{size.width}"
        if size.pretrained:
            if not info.pretrainable:
                raise Unavailable(
                    f"There is no pretrained model for {cell.paradigm}, which size '{cell.size}' "
                    "needs. Leave it out, as with paradigms=disc,ar."
                )
            shape = slug(str(tokenizer))
            upstream["weights"] = Node.of(FetchSpec(hub_id=str(tokenizer)), shape)
        # No epsilon would cover the rows that a tokenizer is fitted on.
        public = (
            secret and isinstance(tokenizer, int) and cell.dataset in self.settings.own_datasets
        )
        tokens = self.tokens(cell.dataset, tokenizer, cell.correlation, public, recipe.needs_groups)
        data = tokens.upstream["data"]
        if cell.reference is not None:
            suffix = f"-{REFERENCE}{cell.reference}{suffix}"
        name = f"{data.name}-{cell.paradigm}-{shape}-n{cell.n_train}-seed{cell.seed}{suffix}"
        return Node.of(spec, name, tokens=tokens, **upstream)

    def _with_names(self, cell: Cell, recipe: Recipe) -> tuple[Recipe, tuple[str, ...]]:
        """The recipe without the uses of the classes' names that this model cannot make, so that
        they enter no key; and the names, if it makes any."""
        names = self.class_names(cell.dataset)
        reads = self.settings.models[cell.size].pretrained and PARADIGMS[cell.paradigm].head_share
        prompt = recipe.prompt if reads and not recipe.prefix else None
        start = recipe.label_start if reads and names and not prompt else "mean"
        recipe = recipe.model_copy(update={"prompt": prompt, "label_start": start})
        return recipe, names if prompt or recipe.prefix or start == "name" else ()

    def _is_given(self, dataset: str) -> bool:
        """True if the rows come from the user, and so may be anyone's."""
        return isinstance(source_of(dataset, self.settings), FileSource | LocalSource)

    def _require_pretrained(self, cell: Cell, defence: str) -> None:
        if not self.settings.models[cell.size].pretrained and self.settings.scale != "smoke":
            raise UserError(
                f"{defence} freezes a pretrained model, and the size '{cell.size}' is trained from "
                "scratch. Choose a size that names one under `models`, or audit with --pretrained."
            )

    def _candidates(self, size: str) -> list[dict[str, float]]:
        search = self.settings.search
        rates = search.learning_rates
        if self.settings.models[size].pretrained and search.fine_tuning_rates:
            rates = search.fine_tuning_rates
        pairs = sorted(set(product(rates, search.batch_sizes)))
        return [{"learning_rate": rate, "batch_size": batch} for rate, batch in pairs]

    def tuning(self, dataset: str, paradigm: str, size: str, name: str = DEFAULT_RECIPE) -> Node:
        """The search's trials are ordinary models, stored and shared like any other."""
        search, recipe = self.settings.search, self.recipe(paradigm, name, size)
        cell = Cell(
            dataset=dataset, paradigm=paradigm, size=size, n_train=search.n_train, seed=search.seed
        )
        trials = [
            self._trained(cell, recipe.model_copy(update=c), "") for c in self._candidates(size)
        ]
        return Node.of(TuneSpec(), trials[0].name, **{str(i): t for i, t in enumerate(trials)})

    def logits(self, cell: Cell) -> Node:
        model = self.model(cell)
        spec = ExtractSpec(noise_draws=self.settings.draws_for(cell.paradigm))
        return Node.of(spec, model.name, model=model, tokens=model.upstream["tokens"])

    @staticmethod
    def public(logits: Node, *, shifted: bool = False) -> dict[str, Node]:
        """For a fine-tuned model, the public model's scores on the same rows, by their
        role in an attack. For any other model, nothing."""
        model = logits.upstream.get("model")
        if model is None or "weights" not in model.upstream:
            return {}
        trained, scored = model.spec, logits.spec
        assert isinstance(trained, TrainSpec)
        assert isinstance(scored, ExtractSpec)
        changes = {"recipe": trained.recipe.untrained(), "snapshots": (), "secret": False}
        spec = PublicSpec(
            model=trained.model_copy(update=changes),
            most_members=scored.most_members,
            shifted=shifted,
        )
        upstream = {role: model.upstream[role] for role in ("tokens", "weights")}
        return {"public": Node.of(spec, f"{model.name.removesuffix(TUNED)}-public", **upstream)}

    def blind(self, data: Node, n_train: TrainingSize, seed: int, wider: bool = False) -> Node:
        """With `wider`, the validation rows are members too."""
        name = f"{data.name}-blind-n{n_train}-seed{seed}"
        return Node.of(
            BlindSpec(n_train=n_train, seed=seed, with_validation=wider), name, data=data
        )

    def attack(self, cell: Cell) -> Node:
        logits = self.logits(trained := cell.as_trained())
        blind = self.blind(self.data(cell.dataset, cell.correlation), cell.n_train, cell.seed)
        spec = self._attack_spec(cell.mitigation, cell.suite, cell.epoch, cell.likelihood)
        references = {
            f"{REFERENCE}{index}": self.logits(trained.model_copy(update={"reference": index}))
            for index in range(spec.references)
        }
        shifted = bool(cell.correlation or self.settings.roles.per_group)
        public = (
            self.public(logits, shifted=shifted) if cell.suite in ("public", "strongest") else {}
        )
        return Node.of(spec, logits.name, logits=logits, blind=blind, **references, **public)

    def _attack_spec(
        self, mitigation: Mitigation, suite: Suite, epoch: int | None, likelihood: str | None
    ) -> AttackSpec:
        usual = self.settings.attack
        return AttackSpec(
            settings=usual.model_copy(update={"likelihood": likelihood or usual.likelihood}),
            mitigation=mitigation,
            suite=suite,
            references=self.settings.beyond.references if suite == "calibrated" else 0,
            epoch=epoch,
            attack_versions=versions(run_with(suite)),
        )

    def aggregate(self, axes: Axes, **varied: Any) -> Node:
        chosen = cells(axes, **varied)
        return self.over(AggregateSpec(cells=chosen), map(self.attack, chosen))

    def group_accuracies(self, cell: Cell) -> Node:
        logits = self.logits(cell.as_trained())
        least = min(LEAST_JUDGED, self.settings.roles.per_group) or 1
        return Node.of(GroupsSpec(least=least, tuned=True), logits.name, logits=logits)

    def groups(self, axes: Axes, **varied: Any) -> Node:
        chosen = cells(axes, **varied)
        return self.over(GroupsAggregateSpec(cells=chosen), map(self.group_accuracies, chosen))

    @staticmethod
    def over(spec: Spec, nodes: Iterable[Node], prefix: str = "") -> Node:
        """A node that gathers many others, whose roles are "0", "1" and so on."""
        upstream = {str(index): node for index, node in enumerate(nodes)}
        return Node.of(spec, f"{prefix}{len(upstream)}-models", **upstream)
