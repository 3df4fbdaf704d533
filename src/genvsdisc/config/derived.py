"""The settings of each study that has its own grid or recipes, derived from those of the run."""

from typing import Any, Literal

from genvsdisc.config.axes import Axes
from genvsdisc.config.overlays import laid_over, without
from genvsdisc.config.settings import Settings
from genvsdisc.config.studies import OwnGrid
from genvsdisc.data.catalogue import CIVIL


def on_grid(settings: Settings, grid: Axes, **changes: Any) -> Settings:
    """With those axes in place of the main grid's, and with no installed copy of a data set."""
    own = settings.grid.model_copy(update=grid.given)
    source = "hub" if settings.source == "installed" else settings.source
    return settings.model_copy(update={"grid": own, "source": source} | changes)


def for_study(settings: Settings, name: Literal["pretrained", "progress"], grid: Axes) -> Settings:
    """With that study's own settings, on one of its grids."""
    study: OwnGrid = getattr(settings, name)
    where = f"Under `{name}`"
    return on_grid(
        settings,
        grid,
        roles=laid_over(settings.roles, study.roles, where),
        max_length=study.max_length or settings.max_length,
        training={
            paradigm: laid_over(recipe, study.training.get(paradigm, {}), where)
            for paradigm, recipe in settings.training.items()
        },
        fine_tuning=without(settings.fine_tuning, study.training),
    )


def for_shortcuts(settings: Settings, **axes: Any) -> Settings:
    """With the shortcut paper's grid and recipes in place of the main ones."""
    shortcut = settings.shortcut
    roles = settings.roles.model_copy(update={"max_nonmembers": None})  # rare groups need every row
    own = {"grid": shortcut.grid.model_copy(update=axes), "roles": roles, "tune": False}
    recipes = {"training": shortcut.training, "fine_tuning": shortcut.fine_tuning}
    return settings.model_copy(update=own | recipes | {"rates_by_size": None})


def for_identities(settings: Settings, dataset: str, **axes: Any) -> Settings:
    """The shortcut paper's settings on that data set alone, with enough of each group held out.
    At paper scale, CivilComments keeps the roles of Table 4, and so shares its models."""
    own = for_shortcuts(
        settings, **settings.identities.grid.given | axes | {"datasets": (dataset,)}
    )
    changes: dict[str, Any] = {"subset": settings.subset.model_copy(update={"datasets": ()})}
    if (settings.scale, dataset) != ("paper", CIVIL):
        roles = laid_over(own.roles, settings.identities.roles, "Under `identities`")
        # With `per_group`, a user's own rows have their groups.
        changes["roles"] = roles.model_copy(update={"per_group": max(1, roles.per_group)})
    return own.model_copy(update=changes)
