"""Parameters that go by the places of the columns, which the user may count otherwise."""

from collections.abc import Sequence
from typing import Any

from resample_cli.errors import InputError
from resample_cli.records import Feature
from resample_cli.text.phrases import listing, quoted

# These have an entry for each column.
MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")


def check_positions(
    settings: Sequence[tuple[str, Any]],
    features: Sequence[Feature],
    listed: Sequence[str],
    is_encoded: bool,
    where: str,
) -> None:
    """Refuse a constraint that could be meant for another column than it would reach.

    `settings` has each parameter with each value that it may get.
    `features` are in the order of the file, and `listed` in that of the spec, if it lists them.
    """
    in_the_file = [feature.name for feature in features]
    numeric = [feature.name for feature in features if feature.kind == "numeric"]
    given = (
        numeric + [name for name in in_the_file if name not in numeric]
        if is_encoded
        else in_the_file
    )
    meant = [name for name in listed if name in in_the_file] or in_the_file
    for name, value in (setting for setting in settings if setting[0] in MONOTONE):
        entries = value.strip("()[] ").split(",") if isinstance(value, str) else value
        if not isinstance(entries, list | tuple) or len(entries) > len(meant):
            continue
        signs = [str(entry).strip() for entry in entries]
        reached, wanted = (
            {column: sign for column, sign in zip(order, signs, strict=False) if sign != "0"}
            for order in (given, meant)
        )
        if reached != wanted and not any(":" in sign for sign in signs):
            raise InputError(
                f"`{name}` goes by position, and the model gets its columns in the order "
                f"{listing(map(quoted, given))}.",
                "List `features` in that order, and give the constraints in it too.",
                where,
            )
