"""What the sections and their pictures are made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from resample_cli.records import Appendix, Term
from resample_cli.report import ReportData, Score

Value = TypeVar("Value")


@dataclass(frozen=True)
class View:
    """A report, and how much of it a format shows."""

    report: ReportData
    appendix: Appendix
    per_split: bool = False
    # Whether it is for a page, where pictures take the place of some tables.
    has_pictures: bool = False
    # False to show only what was asked for, and what changes its meaning.
    is_verbose: bool = True

    def shown(self, by_metric: Mapping[str, Value]) -> dict[str, Value]:
        """The entries of the metrics that are shown."""
        hidden = () if self.is_verbose else self.report.unasked
        return {name: value for name, value in by_metric.items() if name not in hidden}

    @cached_property
    def fitted(self) -> dict[str, Mapping[str, Score]]:
        models = self.report.models
        return {name: self.shown(one.metrics) for name, one in models.items() if one.metrics}

    @property
    def metrics(self) -> list[str]:
        return list(next(iter(self.fitted.values()), ()))

    @property
    def has_curves(self) -> bool:
        """Whether the report is of learning curves, which stand in for the usual scores."""
        return any(model.curve for model in self.report.models.values())

    def ink(self, model: str) -> int:
        """A model keeps its colour throughout."""
        return list(self.report.models).index(model)

    def sign(self, metric: str) -> int:
        return 1 if self.report.higher_is_better.get(metric, True) else -1

    def direction(self, metric: str) -> str:
        label = self.report.label(metric)
        if metric in self.report.ideal:
            return f"{label} (best at {self.report.ideal[metric]:g})"
        return f"{label} ({'higher' if self.sign(metric) > 0 else 'lower'} is better)"

    def limits(self, term: Term) -> list[float]:
        rules = (rule for rule in self.appendix.rules if rule.left == term and rule.right is None)
        return [bound for rule in rules for _, bound in rule.sides]
