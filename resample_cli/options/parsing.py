"""From the values of flags, keywords or a spec's `plan` to the groups of one run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from resample_cli.options import groups
from resample_cli.options.flags import GROUP_OF, flag_name, parse_group
from resample_cli.options.option_group import OptionGroup


@dataclass(frozen=True)
class Options:
    """All the groups of one run. A command hands each stage the group that is its own."""

    roles: groups.RoleOptions
    models: groups.ModelOptions
    predictions: groups.PredictionOptions
    items: groups.ItemOptions
    score_table: groups.ScoreTableOptions
    splits: groups.SplitOptions
    tuning: groups.TuningOptions
    metrics: groups.MetricOptions
    intervals: groups.IntervalOptions
    statistics: groups.StatisticOptions
    subgroups: groups.SubgroupOptions
    diagnosis: groups.DiagnosisOptions
    explain: groups.ExplainOptions
    size: groups.SizeOptions
    comparison: groups.ComparisonOptions
    revision: groups.RevisionOptions
    gates: groups.GateOptions
    warnings: groups.WarningOptions
    output: groups.OutputOptions
    file: groups.FileOptions
    engine: groups.EngineOptions
    run: groups.RunOptions

    @property
    def tables(self) -> list[object]:
        """The further tables that options name, each as a path or as an object."""
        splits = self.splits
        given = (splits.test_data, splits.splits, self.items.truth, self.predictions.train_data)
        return [one for one in given if one is not None]

    @property
    def stores_scores(self) -> bool:
        """Whether a file, the cache or a picture will want scores that no metric reads."""
        return bool(self.output.predictions or self.engine.cache or self.output.wants_pictures)

    def group_of(self, option: str) -> OptionGroup:
        group: OptionGroup = getattr(self, _ATTRIBUTES[GROUP_OF[option]])
        return group

    def value(self, option: str) -> Any:
        return getattr(self.group_of(option), option)

    def given(self, *options: str) -> list[str]:
        """Those of `options`, from any group, that came from a flag."""
        return [option for option in options if self.group_of(option).given(option)]

    def refuse(self, options: Sequence[str], reason: str) -> None:
        """Raise an InputError if one of `options`, from any group, was given."""
        for option in options:
            self.group_of(option).refuse([option], reason)

    def with_flags(self, values: Mapping[str, Any]) -> "Options":
        """A copy in which these count as given. A list adds to the option's own."""
        options = self
        for option, value in values.items():
            whole = [*self.value(option), *value] if isinstance(value, list) else value
            options = options._with(options.group_of(option).model_copy(update={option: whole}))
        return options

    def with_defaults(self, values: Mapping[str, Any]) -> "Options":
        """A copy with other values, for options of any group. They do not count as given."""
        options = self
        for option, value in values.items():
            options = options._with(options.group_of(option).with_defaults({option: value}))
        return options

    def _with(self, group: Any) -> "Options":
        return replace(self, **{_ATTRIBUTES[type(group)]: group})


_ATTRIBUTES: dict[Any, str] = {attribute.type: attribute.name for attribute in fields(Options)}


def parse_options(values: Mapping[str, Any], where: str = "") -> Options:
    """Check the values and sort them into their groups. `where` is as for `parse_group`."""
    parsed = {
        attribute: parse_group(group, values, where) for group, attribute in _ATTRIBUTES.items()
    }
    return Options(**parsed)


def flag_words(options: Options, names: Iterable[str]) -> list[str]:
    """Those of the named options that were given, as words of a command line."""
    words = []
    for option in options.given(*names):
        value, flag = options.value(option), flag_name(option)
        if isinstance(value, tuple):
            value = ",".join(map(str, value))
        for item in value if isinstance(value, list) else [value]:
            text = "tab" if item == "\t" else str(item)
            if item is True:
                words.append(flag)
            else:
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words
