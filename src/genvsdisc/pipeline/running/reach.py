"""Every folder that some configurations could ask for, and what they cannot plan. For `gc`."""

from collections.abc import Iterable, Iterator

from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import Settings
from genvsdisc.data.catalogue import CIVIL, OWN
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.cost import model_of
from genvsdisc.pipeline.planning.graph import Graph, cells, select
from genvsdisc.report.plan import report_node
from genvsdisc.store.folders import Store
from genvsdisc.store.gc import Reach, local_files_of
from genvsdisc.store.keys import Node, fields, walk

WITH_FILES = ("prepare", "rewrite", "tokenize", "fetch")


def reach_of(configurations: Iterable[Settings], store: Store, reach: Reach) -> Reach:
    """Adds to `reach`."""
    configured = list(configurations)
    configured += [chosen.for_survey() for chosen in configured if chosen.scale == "quick"]
    unique = {chosen.model_dump_json(exclude={"defaults"}): chosen for chosen in configured}
    stored = store.listed()
    for chosen in unique.values():
        for node in walk(_roots(chosen, stored, reach.unplanned)):
            reach.folders.add(node.folder)
            if node.spec.stage in WITH_FILES and (files := local_files_of(fields(node.spec))):
                reach.local_files.add(files)
    reach.unplanned[OWN] = "They are of your own files, which need be in no configuration."
    return reach


def _roots(settings: Settings, stored: set[str], unplanned: dict[str, str]) -> Iterator[Node]:
    """A data_dir may hold only some data sets, so each target is also planned on just those. Any
    data set on which planning fails is added to `unplanned`."""
    graphs, usable = [Graph(settings)], []
    grids = (settings.grid, settings.survey, settings.shortcut.grid)
    named = settings.subset.datasets or (*(d for axes in grids for d in axes.datasets), CIVIL)
    for dataset in dict.fromkeys(named):
        try:
            graphs[0].data(dataset)
            graphs[0].survey.data(dataset)  # it never takes the installed copy
            usable.append(dataset)
        except UserError as error:
            unplanned[dataset] = f"{dataset} cannot be planned: {error}"
    if 0 < len(usable) < len(set(named)):
        subset = settings.subset.model_copy(update={"datasets": tuple(usable)})
        graphs.append(Graph(settings.model_copy(update={"subset": subset})))
    for graph in graphs if usable else ():
        nodes = []
        for artefact in (*ARTEFACTS.values(), None):
            try:
                if artefact:
                    nodes.append(artefact.node(graph))
                else:  # the targets `models`, `logits` and `attacks`
                    nodes += map(graph.attack, cells(select(graph.settings, Axes())))
            except Unavailable:  # these settings can never have built it
                continue
            except UserError as error:
                if graph is graphs[-1]:  # no missing data set explains it
                    name = artefact.name if artefact else "The grid"
                    unplanned |= dict.fromkeys(usable, f"{name} cannot be planned: {error}")
        yield from nodes
        # The other choices of every stored model are wanted, whether or not it has been attacked.
        models = {node.key: model_of(node) for node in walk(nodes)}
        of_stored = {key for key, model in models.items() if model and model.folder in stored}
        yield report_node(graph, (), draw_more=False)
        if of_stored:
            yield report_node(graph, of_stored, draw_more=False, every_choice=True)
