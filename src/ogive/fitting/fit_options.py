"""The options of a fit, checked before any data is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, get_args

from ogive.common.messages import choose, listing, option, suggestion
from ogive.errors import OgiveError, UnsupportedError
from ogive.fitting.families import FAMILIES, LINKS
from ogive.options import MethodName

READING = ("sheet", "separator", "decimal", "encoding", "missing", "keep", "case", "header", "skip")
_COLUMN_OPTIONS = ("frequency", "trials", "sampling_weights", "cluster", "strata", "id")


@dataclass(frozen=True)
class Options:
    """Everything but the formula and the data. `ogive.fit` documents each."""

    family: str = "binary"
    link: str = "logit"
    method: str = "ml"
    event: object = None
    reference: Mapping[str, object] = field(default_factory=dict)
    order: Sequence[object] = ()
    nonproportional: Sequence[str] = ()
    frequency: str | None = None
    trials: str | None = None
    where: str | None = None
    sampling_weights: str | None = None
    cluster: str | None = None
    strata: str | None = None
    robust: bool = False
    small_sample: bool = True
    single_cluster: str | None = None
    prevalence: float | None = None
    id: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    memory: str | int | None = None
    scheduler: str | None = None
    # The options of `ogive.read`, for data given as a file.
    reading: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """Options from keywords, of which None means the default."""
        known = [*(each.name for each in fields(cls) if each.name != "reading"), *READING]
        for name in given:
            if name in ("weights", "weight"):
                raise OgiveError(
                    f"{option(name)} means counts in R and sampling weights elsewhere.",
                    f"Say which: "
                    f"{option('frequency', given[name] if isinstance(given[name], str) else 'n')} if a row stands for "
                    f"that many identical cases, or {option('sampling_weights')} for a survey's weights.",
                )
            if name not in known:
                raise OgiveError(f'There is no option "{name}". {suggestion(name, known)}')
        chosen = {name: value for name, value in given.items() if value is not None}
        if isinstance(chosen.get("family"), str) and chosen["family"] == "binomial":
            chosen["family"] = "binary"
        if isinstance(chosen.get("nonproportional"), str):
            chosen["nonproportional"] = [chosen["nonproportional"]]
        reading = {name: chosen.pop(name) for name in READING if name in chosen}
        return cls(**chosen, reading=reading)

    def __post_init__(self) -> None:
        self._check_types()
        family = FAMILIES[choose("family", self.family, FAMILIES)]
        choose("method", self.method, get_args(MethodName))
        if choose("link", self.link, tuple(LINKS)) not in family.links:
            remedy = listing((option("link", each) for each in family.links), "or")
            raise UnsupportedError(
                f"{option('link', self.link)} is not available for {self.family} models.", f"Use {remedy}."
            )
        for other in FAMILIES.values():
            for name in other.own_options:
                if name not in family.own_options and getattr(self, name) not in (None, (), []):
                    raise OgiveError(
                        f"{option(name)} applies only to {other.called}.",
                        f"Leave it out, or use {option('family', other.name)}.",
                    )
        if self.single_cluster is not None:
            choose("single_cluster", self.single_cluster, ("center", "certainty"))
        if self.prevalence is not None:
            self._check_prevalence(self.prevalence)

    def _check_types(self) -> None:
        for name in (*_COLUMN_OPTIONS, "where"):
            if not isinstance(getattr(self, name), str | None):
                wanted = 'a condition in quotes, such as "age >= 65"' if name == "where" else "the name of one column"
                raise OgiveError(f"{option(name)} takes {wanted}.")
        for name, example in (("reference", {"sex": "male"}), ("labels", {"sysBP": "Systolic pressure"})):
            if not isinstance(getattr(self, name), Mapping):
                raise OgiveError(f"{option(name)} pairs columns with values, as in {option(name, example)}.")
        for name in ("order", "nonproportional"):
            if not isinstance(getattr(self, name), list | tuple):
                raise OgiveError(f"{option(name)} takes a list, as in {option(name, ['low', 'middle', 'high'])}.")
        for name in ("robust", "small_sample"):
            if not isinstance(getattr(self, name), bool):
                raise OgiveError(f"{option(name)} is True or False.")

    def _check_prevalence(self, prevalence: float) -> None:
        if not isinstance(prevalence, Real) or not 0 < float(prevalence) < 1:
            raise OgiveError(f"The prevalence is a proportion between 0 and 1: {option('prevalence', 0.05)} for 5%.")
        if not LINKS[self.link].is_canonical or self.sampling_weights:
            raise UnsupportedError(
                f"{option('prevalence')} corrects the intercept of an unweighted logit model.",
                f"For another link, or "
                f"with other weights, let {option('sampling_weights')} restore the population's event rate.",
            )

    @property
    def has_design(self) -> bool:
        """Whether standard errors come from the design rather than the likelihood."""
        return bool(self.sampling_weights or self.cluster or self.strata or self.robust)

    @property
    def columns(self) -> dict[str, str]:
        """The column named by each option that names one."""
        return {name: getattr(self, name) for name in _COLUMN_OPTIONS if getattr(self, name) is not None}
