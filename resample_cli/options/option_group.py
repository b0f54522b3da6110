"""What every group of options can do: say which values were given, and refuse a flag."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from pydantic import BaseModel, ConfigDict

from resample_cli.errors import InputError

# The panels of --help, in their order.
COLUMNS, SPLITS, TUNING, STATISTICS = "Columns", "Splits", "Tuning", "Metrics and intervals"
COMPARISON, GATES, OUTPUT = "Comparison", "Gates", "Output"
FILE, RUN = "Reading the file", "Running"
PANELS = (COLUMNS, SPLITS, TUNING, STATISTICS, COMPARISON, GATES, OUTPUT, FILE, RUN)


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

    @property
    def summary(self) -> str:
        """The first sentence of its help."""
        return re.split(r"(?<=\.) ", self.help)[0]


class OptionGroup(BaseModel):
    """The options of one stage. Each field is annotated with its Flag."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def names(cls, without: Collection[str] = ()) -> list[str]:
        return [option for option in cls.model_fields if option not in without]

    @classmethod
    def flag(cls, option: str) -> Flag:
        return next(item for item in cls.model_fields[option].metadata if isinstance(item, Flag))

    @classmethod
    def flag_names(cls, option: str) -> tuple[str, ...]:
        return cls.flag(option).names or ("--" + option.replace("_", "-"),)

    def given(self, *options: str) -> list[str]:
        """Those of `options` that came from a flag. A keyword in Python counts as one."""
        assert set(options) <= type(self).model_fields.keys(), f"{options}: not all of this group"
        return [option for option in options if option in self.model_fields_set]

    def with_defaults(self, values: Mapping[str, Any]) -> Self:
        """A copy with other values, which do not count as flags and so are never refused."""
        construct: Callable[..., Self] = cast(Any, self).model_construct
        return construct(self.model_fields_set, **{**dict(self), **values})

    def refuse(self, options: Sequence[str], reason: str, remedy: str = "Leave it out.") -> None:
        """Raise an InputError if one of `options` was given, so that no flag is ignored."""
        given = self.given(*options)
        if given:
            flag = self.flag_names(given[0])[-1]
            raise InputError(f"{flag} does not apply: {reason}.", remedy)
