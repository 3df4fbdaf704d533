"""`genvsdisc gc`: list, and on request delete, what no configuration reaches."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from genvsdisc import config
from genvsdisc.cli.context import layers_of, settings_of, show, store_of
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import AXES, SCALES, Axes, Settings
from genvsdisc.data.catalogue import OWN
from genvsdisc.errors import UserError
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.cost import model_of
from genvsdisc.pipeline.planning.graph import Graph, select
from genvsdisc.pipeline.running.console import size
from genvsdisc.report.plan import report_node
from genvsdisc.store.folders import Store
from genvsdisc.store.gc import bytes_in, delete, unwanted
from genvsdisc.store.keys import Node, walk
from genvsdisc.system import collect_garbage_seldom


def _configurations(args: Namespace) -> Iterator[Settings]:
    """Every scale as the files have it, and again with the command line's values. Each comes with
    and without its subset, under either version of the defaults, and also with the project's own
    `scales` in place of the user's. So a value that is given can only spare more."""
    (project, *own), given = config.file_layers(project_dir()), layers_of(args)
    for layers, scale in product((own, [*own, *given]) if given else (own,), SCALES):
        whole = {"scale": scale} | dict.fromkeys(AXES)
        yield config.resolve([project, *layers, whole])
        plain = [{key: v for key, v in layer.items() if key != "scales"} for layer in layers]
        stacks = (layers, plain) if plain != layers else (layers,)
        for stack, values, defaults in product(stacks, ({"scale": scale}, whole), (1, 2)):
            with suppress(UserError):  # such as a size that this scale lacks
                yield config.resolve([project, *stack, values | {"defaults": defaults}])


def _roots(settings: Settings, unresolved: dict[str, str]) -> Iterator[Node]:
    """A data_dir may hold only some data sets. The others are added to `unresolved`."""
    graph, usable = Graph(settings), []
    for dataset in select(settings, Axes()).datasets:
        try:
            graph.data(dataset)
            usable.append(dataset)
        except UserError as error:
            unresolved[dataset] = str(error)
    if not usable:
        return
    if len(usable) < len(select(settings, Axes()).datasets):
        subset = settings.subset.model_copy(update={"datasets": tuple(usable)})
        graph = Graph(settings.model_copy(update={"subset": subset}))
    drawings = []
    for artefact in ARTEFACTS.values():
        with suppress(UserError):  # one that this scale lacks, or on a data set that is away
            drawings.append(artefact.node(graph))
    yield from drawings
    yield report_node(graph, (), draw_more=False)
    # The other choices of every stored model are wanted, whether or not it has been attacked.
    stored = Store(settings.results).listed()
    models = {node.key: model_of(node) for node in walk(drawings)}
    if of_stored := {key for key, model in models.items() if model and model.folder in stored}:
        yield report_node(graph, of_stored, draw_more=False, every_choice=True)


def run(args: Namespace) -> int:
    collect_garbage_seldom()
    settings = settings_of(args)
    store = store_of(settings)
    if settings.data_dir and not settings.data_dir.is_dir():
        raise UserError(
            f"data_dir={settings.data_dir} is not a folder, so its models cannot be told from "
            "unused ones. Correct the path."
        )
    configured = list(_configurations(args))
    configured += [chosen.for_survey() for chosen in configured if chosen.scale == "quick"]
    unique = {chosen.model_dump_json(exclude={"defaults"}): chosen for chosen in configured}
    unresolved: dict[str, str] = {}
    reached = {n.folder for chosen in unique.values() for n in walk(_roots(chosen, unresolved))}
    # An audited file is in no configuration, and its models may have been expensive.
    spared = tuple(f"{dataset}-" for dataset in (*unresolved, OWN))
    unreached = unwanted(store, reached, spared)
    sizes = {folder: bytes_in(store.root / folder) for folder in unreached}
    models, total = Counter(f.partition("/")[0] for f in unreached)["train"], sum(sizes.values())
    lines = [f"{size(count):>10}  {store.root / folder}" for folder, count in sizes.items()]
    lines += [f"All of {dataset} is spared. {why}" for dataset, why in unresolved.items()]
    tally = f"{len(unreached):,} folders ({models:,} trained models, {size(total)})"
    if args.delete:
        for folder in unreached:
            delete(store.root / folder)
        lines.append(f"Deleted {tally}.")
    elif unreached:
        lines.append(
            f"No scale of this configuration reaches these {tally}.\nIf a run had --config values, "
            "such as data_dir or seeds, give them here to spare its work. Add --delete to delete."
        )
    else:
        lines.append("Nothing to delete.")
    show(
        args,
        {"unreachable": unreached, "spared": unresolved, "bytes": total, "deleted": args.delete},
        lines,
    )
    return 0
