"""Looking an option up by its name: its group, its flag, its help, and the check of its value."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from resample_cli.errors import InputError
from resample_cli.options import groups
from resample_cli.options.option_group import PANELS, Flag, OptionGroup
from resample_cli.text.phrases import quoted

Group = TypeVar("Group", bound=OptionGroup)

GROUP_OF: dict[str, type[OptionGroup]] = {
    option: group
    for group in vars(groups).values()
    if isinstance(group, type) and issubclass(group, OptionGroup)
    for option in group.names()
}
# In the order of --help.
FLAGS: dict[str, Flag] = dict(
    sorted(
        ((option, group.flag(option)) for option, group in GROUP_OF.items()),
        key=lambda entry: PANELS.index(entry[1].panel),
    )
)

# The options that a spec's `plan` may give defaults for.
PLAN_OPTIONS = (
    "folds", "repeats", "fold_column", "no_stratify", "gap", "horizon", "window", "test_size",
    "final_test", "draws", "seed", "inner_folds", "validation_size", "select", "sizes",
)  # fmt: skip


def field_of(option: str) -> FieldInfo:
    return GROUP_OF[option].model_fields[option]


def flag_name(option: str) -> str:
    return GROUP_OF[option].flag_names(option)[-1]


def is_repeatable(option: str) -> bool:
    return bool(field_of(option).default == [])


def choices_in(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    options = [option for option in get_args(annotation) if option is not type(None)]
    return choices_in(options[0]) if len(options) == 1 else ()


def option_help(option: str) -> str:
    """An option's help, with its choices and its default."""
    field = field_of(option)
    text, choices = FLAGS[option].help, choices_in(field.annotation)
    if choices:
        text += f" One of: {' '.join(choices)}"
        if not text.endswith("."):
            text += "."
    if field.default not in (None, [], False) or type(field.default) is int:
        text += f" Default: {field.default}"
        # A full stop after a value such as .632+ would look like a part of it.
        if not str(field.default).startswith("."):
            text += "."
    return text


def parse_group(group: type[Group], values: Mapping[str, Any], where: str = "") -> Group:
    """Check those of the values that belong to the group.

    With `where`, they came from a spec or a call, and a message names them as they are there.
    """
    own = {option: values[option] for option in group.names() if option in values}
    try:
        # The defaults need no check, and pydantic takes a while to build a group's validator.
        return group(**own) if own else cast(Group, group.model_construct())
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0])
        expects = FLAGS[option].expects or first["msg"].removeprefix("Input should be ")
        raise InputError(
            f"{option if where else flag_name(option)} cannot be {quoted(values[option])}.",
            f"Give {expects}.",
            where,
        ) from None
