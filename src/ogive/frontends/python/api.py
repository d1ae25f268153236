"""The functions that make models."""

from collections.abc import Mapping, Sequence
from typing import Any

from ogive.analysis.selection.model_sequence import fit_blocks
from ogive.analysis.selection.stepwise import Rule, select
from ogive.common.progress import working
from ogive.compute.threads import single_threaded_blas
from ogive.data.whole_files import PathLike
from ogive.errors import OgiveError
from ogive.fitting.estimators.registry import estimator_for
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.analysis_sample import read_sample
from ogive.frontends.python.comparison import Comparison
from ogive.frontends.python.model import Model
from ogive.output.saved import published, saved_model


def fit(
    formula: str,
    data: object,
    *,
    family: str = "binary",
    link: str = "logit",
    method: str = "ml",
    event: object = None,
    reference: Mapping[str, object] | None = None,
    order: Sequence[object] | None = None,
    nonproportional: Sequence[str] | None = None,
    frequency: str | None = None,
    trials: str | None = None,
    where: str | None = None,
    sampling_weights: str | None = None,
    cluster: str | None = None,
    strata: str | None = None,
    robust: bool = False,
    small_sample: bool = True,
    single_cluster: str | None = None,
    prevalence: float | None = None,
    id: str | None = None,
    labels: Mapping[str, str] | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Model:
    """Fit a logistic regression, or one of its relatives.

    Args:
        formula: The model in R's notation, such as "died ~ age + sex * factor(stage)".
        data: A path, a glob, a dict of columns, a pandas, polars, Arrow or Dask table, or the result of `ogive.read`.
        family: "binary", "multinomial" or "ordinal".
        link: "logit", "probit", "cloglog" or "loglog".
        method: "ml", "firth" for small or separated samples, or "flic" for Firth's slopes with an unbiased intercept.
        event: The level of a binary outcome to model. Needed unless the outcome is numeric or a pair such as yes/no.
        reference: The reference level of factors, or a multinomial outcome's base, as `{"sex": "male"}`.
        order: The levels of an ordinal outcome, from lowest to highest.
        nonproportional: Terms of an ordinal model that get a slope for each threshold.
        frequency: A column that counts the identical cases in each row.
        trials: A column of trials, when the outcome counts events.
        where: A condition that cases must meet, such as "age >= 65 & sex == 'female'".
        sampling_weights: A column of a survey's weights.
        cluster: A column that identifies clusters, such as schools or persons.
        strata: A column that identifies sampling strata.
        robust: Use sandwich standard errors, as the three options above do.
        small_sample: Correct the errors and df of `cluster`, without weights or strata, for few or unequal
            clusters (CR2). False gives the standard errors of Stata and R's svyglm.
        single_cluster: What to do with a stratum of one cluster: "center" or "certainty".
        prevalence: The population's event rate, for a case-control sample.
        id: A column that identifies cases in the results.
        labels: Names for columns in tables and reports, as `{"sysBP": "Systolic pressure"}`.
        memory: The most memory to work in, such as "2GB". Larger files are streamed.
        scheduler: The address of a Dask scheduler to fit on.
        **reading: The options of `ogive.read`, for a file.
    """
    given = {name: value for name, value in locals().items() if name not in ("formula", "data", "reading")}
    options = Options.of({**given, **reading})
    with working("Fitting"), single_threaded_blas():
        return Model(estimator_for(options).fit(read_sample(formula, data, options)))


def blocks(formulas: Sequence[str], data: object, **options: Any) -> Comparison:
    """Enter terms in blocks, as in `["y ~ age", "sex + region", "age:sex"]`, on one sample. Takes `fit`'s options."""
    with working("Fitting"):
        return Comparison.of(tuple(map(Model, fit_blocks(formulas, data, Options.of(options)))))


def compare(*models: Model) -> Comparison:
    """Compare models of the same cases, each with the one before it."""
    if not models or not all(isinstance(model, Model) for model in models):
        raise OgiveError("Give the fitted models one after another: ogive.compare(first, second).")
    return Comparison.of(models)


def stepwise(
    formula: str,
    data: object,
    direction: str = "backward",
    criterion: str | None = None,
    enter: float = 0.05,
    remove: float = 0.10,
    *,
    force: Sequence[str] = (),
    **options: Any,
) -> Model:
    """Select among a formula's terms. Takes `fit`'s options; the model's `steps()` records the selection.

    Args:
        formula: The largest model.
        data: As for `fit`.
        direction: "backward", "forward" or "both".
        criterion: "lr", "wald", "aic" or "bic". By default "lr", or under a design "wald".
        enter: The p-value below which a term enters.
        remove: The p-value above which a term leaves.
        force: Terms that stay in whatever their test says.
        **options: As for `fit`.
    """
    rule = Rule(direction, criterion, enter, remove, force)
    with working("Selecting"):
        selected = select(read_sample(formula, data, Options.of(options)), rule)
    return Model(selected.fit, selected)


def load(path: PathLike) -> Model:
    """Open a model written by `Model.save`. It predicts as the original did, and holds no rows."""
    return Model(saved_model.load(path))


def from_coefficients(
    coefficients: Mapping[str, float],
    *,
    link: str = "logit",
    reference: Mapping[str, object] | None = None,
    event: str = "event",
) -> Model:
    """A binary model from a published equation, such as `{"(Intercept)": -1.2, "age": 0.04, "sex[male]": 0.3}`.

    Args:
        coefficients: Each term's coefficient on the link scale.
        link: As for `fit`.
        reference: For each factor, the level that has no coefficient, as `{"sex": "female"}`.
        event: The outcome's name in tables, and its 0/1 column in validation data.
    """
    return Model(published.from_coefficients(coefficients, link, reference or {}, event))
