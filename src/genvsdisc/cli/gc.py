"""`genvsdisc gc`: list, and on request delete, what is shown to be unwanted."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product

from genvsdisc import config
from genvsdisc.cli.context import layers_of, settings_of, show, store_of
from genvsdisc.config.axes import AXES
from genvsdisc.config.project import project_dir
from genvsdisc.config.settings import SCALES, UNKEYED, Settings
from genvsdisc.errors import UserError
from genvsdisc.pipeline.running.console import size
from genvsdisc.pipeline.running.reach import reach_of
from genvsdisc.store.gc import Reach, bytes_in, delete, sort_out
from genvsdisc.system import collect_garbage_seldom

FEW_VALUES = 4


def _selections(given: list[config.Layer]) -> list[list[config.Layer]]:
    """The values may be those of different runs, so any of them may be left out. Of many, each is
    tried alone, and each left out alone."""
    usual = [
        x
        for x in given
        if x.keys() <= {"scale", *UNKEYED} - {"data_dir", "own_datasets", "rewriter"}
    ]
    keyed = [layer for layer in given if layer not in usual]
    counts = range(1, len(keyed) + 1)
    counts_tried = [n for n in counts if len(keyed) <= FEW_VALUES or not 1 < n < len(keyed) - 1]
    return [[*usual, *some] for n in counts_tried for some in combinations(keyed, n)]


def _configurations(selections: list[list[config.Layer]]) -> Iterator[Settings]:
    """Every scale, under each selection of the command line's values. Each comes with and without
    its subset, under either version of the defaults, and also with the project's own `scales` in
    place of the user's. So a value that is given can only spare more."""
    project, *own = config.file_layers(project_dir())
    for layers, scale in product(([*own, *given] for given in selections), SCALES):
        whole = {"scale": scale} | dict.fromkeys(AXES)
        if layers == own:  # a mistake here must be refused
            yield config.resolve([project, *layers, whole])
        plain = [{key: v for key, v in layer.items() if key != "scales"} for layer in layers]
        stacks = (layers, plain) if plain != layers else (layers,)
        for stack, values, defaults in product(stacks, ({"scale": scale}, whole), (1, 2)):
            with suppress(UserError):  # such as a size that this scale lacks: it cannot have run
                yield config.resolve([project, *stack, values | {"defaults": defaults}])


def _tally(folders: list[str]) -> str:
    models = Counter(folder.partition("/")[0] for folder in folders)["train"]
    return f"{len(folders):,} folders with {models:,} trained models"


def run(args: Namespace) -> int:
    collect_garbage_seldom()
    settings = settings_of(args)
    store = store_of(settings)
    if settings.data_dir and not settings.data_dir.is_dir():
        raise UserError(
            f"data_dir={settings.data_dir} is not a folder, so its models cannot be told from "
            "unused ones. Correct the path."
        )
    given = layers_of(args)
    reach = reach_of(_configurations([[], given]), store, Reach())
    # Planning takes seconds for each selection, so the others are tried only for what is at stake.
    for selection in _selections(given)[:-1]:
        if any(folder.startswith("train/") for folder in sort_out(store, reach)[0]):
            reach_of(_configurations([selection]), store, reach)
    unwanted, kept = sort_out(store, reach)
    sizes = {folder: bytes_in(store.root / folder) for folder in unwanted}
    lines = [f"{size(count):>10}  {store.root / folder}" for folder, count in sizes.items()]
    for reason in dict.fromkeys(kept.values()):
        folders = [folder for folder in kept if kept[folder] == reason]
        lines.append(f"Kept {_tally(folders)}, such as {folders[-1]}. {reason}")
    tally = f"{_tally(unwanted)} ({size(sum(sizes.values()))})"
    if args.delete:
        for folder in unwanted:
            delete(store, folder)
        lines.append(f"Deleted {tally}.")
    elif unwanted:
        lines.append(
            f"No scale of this configuration reaches these {tally}.\nIf a run had --config values, "
            "such as seeds, give them here to spare its work. Add --delete to delete."
        )
    else:
        lines.append("Nothing to delete.")
    report = {"unreachable": unwanted, "spared": reach.unplanned, "kept": kept}
    show(args, report | {"bytes": sum(sizes.values()), "deleted": args.delete}, lines)
    return 0
