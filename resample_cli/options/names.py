"""Names as users type them, and where they typed them."""

from collections.abc import Iterable
from typing import NamedTuple

from resample_cli.errors import InputError
from resample_cli.options.flags import flag_name
from resample_cli.options.groups import RoleOptions
from resample_cli.options.option_group import OptionGroup
from resample_cli.text.phrases import folded, listing, quoted, suggestion


class Name(NamedTuple):
    text: str
    where: str = ""


def find(name: Name, choices: Iterable[str], problem: str, hint: str = "") -> str:
    """The choice that `name` means. `problem` has a `{}` for the name."""
    choices = list(choices)
    if name.text in choices:
        return name.text
    wanted = folded(name.text)
    matches = [choice for choice in choices if folded(choice) == wanted]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{quoted(name.text)} could mean {listing(map(quoted, matches))}.",
            "Write it exactly as one of them.",
            name.where,
        )
    raise InputError(
        problem.replace("{}", quoted(name.text), 1),
        f"{suggestion(name.text, choices)} {hint}".strip(),
        name.where,
    )


def flag_values(options: OptionGroup, option: str) -> list[Name]:
    """The names that a repeatable flag gave."""
    return [Name(text, flag_name(option)) for text in getattr(options, option)]


def flagged_roles(options: RoleOptions) -> dict[str, Name]:
    """The name that a flag gave for each role."""
    return {
        role: Name(getattr(options, role), flag_name(role))
        for role in options.given(*options.names())
    }
