"""`Comparison`: the face of several models of the same cases."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from ogive.analysis.effects.units import Per
from ogive.analysis.selection import model_sequence
from ogive.common.table import Table
from ogive.data.whole_files import PathLike
from ogive.errors import UnsupportedError
from ogive.fitting.fit import Fit, require_data
from ogive.frontends.python.model import Model


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(Table):
    """One row for each of the `models`, tested against the one before."""

    models: tuple[Model, ...]

    @classmethod
    def of(cls, models: tuple[Model, ...]) -> "Comparison":
        table = model_sequence.compare([require_data(model._equation, "Comparing models") for model in models])
        return cls(**{each.name: getattr(table, each.name) for each in fields(Table)}, models=models)

    @property
    def _fits(self) -> list[Fit]:
        return [require_data(model._equation, "Comparing models") for model in self.models]

    def side_by_side(self, interval: str | None = None, per: Per = None, conf_level: float = 0.95) -> Table:
        """The models' odds ratios, or for other links their coefficients, in neighbouring columns."""
        return model_sequence.side_by_side(self._fits, interval, per, conf_level)

    def block_zero(self) -> Table:
        """SPSS's Block 0: the score test of each term of the last model against the model without predictors."""
        return model_sequence.block_zero(self._fits[-1])

    def compare_auc(self, data: object = None, conf_level: float = 0.95) -> Table:
        """DeLong's test of the last model's area under the ROC curve minus that of the one before."""
        if len(self.models) < 2:
            raise UnsupportedError("Comparing areas takes two models. Add a block or a model.")
        return self.models[-2].compare_auc(self.models[-1], data, conf_level)

    def explain(
        self,
        *,
        interval: str | None = None,
        per: Per = None,
        labels: Mapping[str, str] | None = None,
        conf_level: float = 0.95,
        ordered: bool = False,
        cutoff: float | str | None = None,
    ) -> str:
        """What each model adds, and the last one's results, in APA-style sentences."""
        from ogive.output.reports.comparison_report import explain_models

        return explain_models(
            self._fits, interval=interval, per=per, labels=labels, conf_level=conf_level, ordered=ordered, cutoff=cutoff
        )

    def report(
        self,
        path: PathLike,
        *,
        style: str = "apa",
        interval: str | None = None,
        per: Per = None,
        labels: Mapping[str, str] | None = None,
        title: str | None = None,
        identify: bool = False,
        conf_level: float = 0.95,
        ordered: bool = False,
        cutoff: float | str | None = None,
    ) -> Path:
        """Write the models side by side, and the last one in full. The options are those of `Model.report`."""
        from ogive.output.reports.comparison_report import write_models

        return write_models(
            self._fits,
            path,
            style=style,
            interval=interval,
            per=per,
            labels=labels,
            title=title,
            identify=identify,
            conf_level=conf_level,
            ordered=ordered,
            cutoff=cutoff,
        )
