"""What every group of options can do: say where a value came from, and refuse a flag."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, PrivateAttr

from resample_cli.errors import InputError

# The panels of --help, in their order.
COLUMNS, SPLITS, TUNING, STATISTICS = "Columns", "Splits", "Tuning", "Metrics and intervals"
COMPARISON, GATES, OUTPUT = "Comparison", "Gates", "Output"
FILE, RUN = "Reading the file", "Running"
PANELS = (COLUMNS, SPLITS, TUNING, STATISTICS, COMPARISON, GATES, OUTPUT, FILE, RUN)

Origin = Literal["flag", "spec", "default"]


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line and in Python."""

    panel: str
    metavar: str
    help: str
    # What a valid value is, where pydantic's own words would not do.
    expects: str = ""
    # Default: the option's name, with dashes.
    names: tuple[str, ...] = ()
    # The type that editors show, where Python takes more than the stored type.
    keyword_type: str = ""
    # Whether it takes one value or several, although its default is a single one.
    several: bool = False


class OptionGroup(BaseModel):
    """The options of one stage. Each field is annotated with its Flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)
    _from_spec: frozenset[str] = PrivateAttr(frozenset())

    @classmethod
    def names(cls, without: Collection[str] = ()) -> list[str]:
        return [option for option in cls.model_fields if option not in without]

    @classmethod
    def flag(cls, option: str) -> Flag:
        return next(item for item in cls.model_fields[option].metadata if isinstance(item, Flag))

    @classmethod
    def flag_names(cls, option: str) -> tuple[str, ...]:
        return cls.flag(option).names or ("--" + option.replace("_", "-"),)

    def origin(self, option: str) -> Origin:
        """Where an option's value came from. A keyword in Python counts as a flag."""
        assert option in type(self).model_fields, f"{option} is in another group"
        if option in self.model_fields_set:
            return "flag"
        return "spec" if option in self._from_spec else "default"

    def given(self, *options: str) -> list[str]:
        """Those of `options` that came from a flag."""
        return [option for option in options if self.origin(option) == "flag"]

    def with_defaults(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values, which do not count as flags and so are never refused."""
        construct: Callable[..., Self] = cast(Any, self).model_construct
        group = construct(self.model_fields_set, **{**dict(self), **values})
        group._from_spec = self._from_spec
        return group

    def with_plan(self, plan: Mapping[str, Any]) -> Self:
        """A copy with those values of a spec's `plan` that are this group's."""
        own = {option: plan[option] for option in self.names() if option in plan}
        group = self.with_defaults(own)
        group._from_spec = frozenset(own)
        return group

    def refuse(self, options: Sequence[str], reason: str, remedy: str = "Leave it out.") -> None:
        """Raise an InputError if one of `options` was given, so that no flag is ignored."""
        given = self.given(*options)
        if given:
            flag = self.flag_names(given[0])[-1]
            raise InputError(f"{flag} does not apply: {reason}.", remedy)
