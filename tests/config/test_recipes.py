import pytest
from helpers import cell, settings

from genvsdisc.audit.private import settings_for as private_settings
from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import Audit
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select

RECIPES = {"long": {"ar": {"epochs": "7"}}, "slow": {"all": {"learning_rate": "1e-4"}}}


def models(**overrides):
    graph = Graph(settings(sizes="small", n_train=32, paradigms="disc,ar", **overrides))
    return {(c.paradigm, c.recipe): graph.model(c) for c in cells(select(graph.settings, Axes()))}


def test_recipes_are_trained_beside_the_default_and_share_what_they_do_not_change():
    found = models(recipes=RECIPES)
    assert [recipe for name, recipe in found if name == "ar"] == ["default", "long", "slow"]
    assert found["ar", "default"].key == models()["ar", "default"].key
    assert found["ar", "long"].key == models(training=RECIPES["long"])["ar", "default"].key
    assert len({node.key for node in found.values()}) == 5  # `long` leaves disc as it is


def test_the_subset_picks_recipes_and_alternatives():
    assert {recipe for _, recipe in models(recipes=RECIPES, recipe="slow")} == {"slow"}
    assert models(recipe="last_epoch")["disc", "last_epoch"].spec.recipe.keep == "last"


def test_a_recipe_changes_one_nested_value_and_lies_over_the_shortcut_papers_training():
    overlay = {"a": {"diff": {"noise": {"sigma_max": 9}}, "ar": {"epochs": 5}}}
    graph = Graph(settings(recipes=overlay))
    noise = graph.recipe("diff", "a").noise
    assert (noise.schedule, noise.sigma_max) == ("geometric", 9)
    styled = graph.shortcut.model(cell(recipe="a")).spec.recipe
    assert (styled.epochs, styled.prior) == (5, "uniform")


def test_a_search_does_not_overrule_the_rate_that_a_recipe_names():
    found = models(recipes=RECIPES, tune=True)
    assert "tuning" in found["ar", "long"].upstream
    assert found["ar", "slow"].key == models(recipes=RECIPES)["ar", "slow"].key


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"recipe": "lable_weight"}, "Did you mean 'label_weight'"),
        ({"recipes": {"a": {"epochs": 3}}}, "recipes.a.epochs' names no paradigm"),
        ({"recipes": {"a": {"ar": {"epoch": 3}}}}, "recipes.a.ar: .*Did you mean 'epochs'"),
        ({"recipes": {"a": {"ar": {"epochs": 0}}}}, "recipes.a.ar.epochs: .*greater"),
        ({"recipes": {"a": {"all": {"label_weight": 3}}}}, "no use for label_weight"),
        ({"recipes": {"default": {"ar": {"epochs": 3}}}}, "Rename yours"),
        ({"recipes": {"a,b": {"ar": {"epochs": 3}}}}, "recipes.*pattern"),
        ({"fine_tuning": {"ar": {"epoch": 3}}}, "fine_tuning.ar: .*Did you mean 'epochs'"),
        ({"recipes": "long"}, "must be a mapping"),
        ({"defaults": 1}, "(?s)CHANGELOG.*unknown key 'defaults'"),
    ],
)
def test_a_slip_is_refused_with_its_remedy(overrides, expected):
    with pytest.raises(UserError, match=expected):
        settings(**overrides)


def test_at_quick_scale_a_pretrained_model_has_rates_of_its_own_unless_they_are_given():
    def rates(**overrides):
        graph = Graph(settings(scale="quick", **overrides))
        tuned, scratch = (cell(size=size) for size in ("distilled", "large"))
        models = graph.model(tuned), graph.shortcut.model(tuned), graph.model(scratch)
        return [model.spec.recipe.learning_rate for model in models]

    given = {"ar": {"learning_rate": 0.5}}
    assert rates() == [5e-5, 5e-5, 5e-3]
    assert rates(training=given) == [0.5, 0.5, 0.5]
    assert rates(scales={"quick": {"training": given}}) == [0.5, 0.5, 0.5]
    assert rates(fine_tuning=given) == [0.5, 0.5, 5e-3]
    assert rates(shortcut={"training": given}) == [5e-5, 0.5, 5e-3]
    assert rates(fine_tuning=None) == [5e-3, 5e-3, 5e-3]


def test_a_change_that_only_pretrained_models_feel_is_reported():
    same_as_the_scales = settings(scale="quick", training={"ar": {"learning_rate": 5e-3}})
    assert same_as_the_scales.changes == {"fine_tuning.ar.learning_rate": 5e-3}


def test_a_pretrained_model_sees_every_row_that_is_attacked_as_a_member():
    recipe = settings(scale="quick").fine_tuned("ar")
    assert [recipe.total_steps(rows) * recipe.batch_size for rows in (128, 8000)] == [2048, 8000]


def test_no_rate_for_models_from_scratch_reaches_a_pretrained_one_unless_it_is_given():
    def rates(size, **overrides):
        graph = Graph(settings(scale="quick", **overrides))
        trials = graph.tuning("sst5", "disc", size).upstream.values()
        private = graph.model(cell(paradigm="disc", size=size, recipe="dp8"))
        audited = private_settings(
            graph.settings.model_copy(update={"audit": Audit(epsilon=1)}), size
        )
        return (
            max(trial.spec.recipe.learning_rate for trial in trials),
            private.spec.recipe.learning_rate,
            audited.recipe_for("disc", "private_default", size).learning_rate,
        )

    assert rates("large") == (2e-2, 2e-2, 2e-2)
    assert rates("distilled") == (1e-4, 5e-4, 5e-4)
    assert rates("distilled", alternatives={"dp8": {"all": {"epochs": 1}}}) == (1e-4, 5e-4, 5e-4)
    given = {"dp8": {"all": {"learning_rate": 0.5}}}
    assert rates("distilled", search={"learning_rates": 0.3}, alternatives=given) == (0.3, 0.5, 0.5)


def test_a_rate_for_one_size_gives_way_to_any_that_the_user_names():
    def rates(shortcut=False, recipe="default", **given):
        graph = Graph(settings(**{"scale": "paper"} | given))
        graph = graph.shortcut if shortcut else graph
        cases = [("disc", "large"), ("disc", "medium"), ("ar", "large")]
        return [graph.recipe(paradigm, recipe, size).learning_rate for paradigm, size in cases]

    assert rates() == [1e-5, 5e-5, 5e-5]
    assert rates(training={"ar": {"learning_rate": 0.5}}) == [1e-5, 5e-5, 0.5]
    assert rates(training={"all": {"learning_rate": 0.5}}) == [0.5] * 3
    assert rates(rates_by_size=None) == [5e-5] * 3
    assert rates(recipe="dp8") == [5e-4] * 3
    assert rates(shortcut=True) == [2e-5] * 3
    for scale in ("smoke", "quick"):  # they extend paper scale, with a `large` of their own
        assert rates(scale=scale) == rates(scale=scale, rates_by_size=None)
