"""The folds of the user's own column. Nothing here needs scikit-learn."""

from functools import partial

import numpy as np

from resample_cli.errors import InputError
from resample_cli.records import Categories, Dataset, Ints, Plan, PlanKind, Split
from resample_cli.text.phrases import listing, quoted


def leaving_out(pool: Ints, positions: Ints, repeat: int = 0) -> Split:
    """Test on these positions of the pool, and train on the rest."""
    train = partial(np.delete, pool, positions)
    return Split(pool[positions], train, len(pool) - len(positions), repeat)


def members(codes: Ints) -> list[Ints]:
    """The positions that hold each distinct code, in the order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def given_folds(dataset: Dataset, pool: Ints) -> Plan:
    """Test on each fold of the user's column in turn, but never on rows that only train."""
    column, group = dataset.folds, dataset.group
    assert column is not None
    parts = members(column.codes[pool])
    if len(parts) < 2:
        raise InputError(
            f"The fold column {quoted(column.name)} has only one value.", "It needs two or more."
        )
    if (time := dataset.time) is not None:
        # The folds of a backtest: each tests every series, and they follow one another.
        parts.sort(key=lambda part: int(time.codes[pool[part]].min()))
    elif group is not None:
        fold_of = np.zeros(len(group.levels), dtype=np.intp)
        fold_of[group.codes] = column.codes
        crossing = fold_of[group.codes] != column.codes
        if crossing.any():
            raise InputError(
                f"The group {quoted(group.names[group.codes[crossing.argmax()]])} lies in more "
                f"than one fold of {quoted(column.name)}.",
                "Give each group one fold, or leave the fold column out.",
            )
    tested = [part for part in parts if column.codes[pool[part[0]]] != column.training_side]
    splits = [leaving_out(pool, part) for part in tested]
    if column.test_side is not None:
        description = f"tested where {column.name} is {column.names[column.test_side]}"
        return Plan("fold-column", description, "test-set", splits, is_from_column=True)
    description = f"{len(tested)} folds from the column {column.name}"
    if len(tested) < len(parts):
        description += ", whose -1 only trains"
    kind: PlanKind = "leave-one-out" if len(tested) == len(pool) else "resampled"
    return Plan("fold-column", description, kind, splits, is_from_column=True)


def check_are_folds(column: Categories, takes_two_sides: bool) -> None:
    """Refuse to test on the rows that a column calls training rows, and to train on the others."""
    side = column.training_side
    if side is None or column.names[side] == "-1":
        return
    if not (takes_two_sides and column.test_side is not None):
        only = "" if column.test_side is not None else ", with just train and test in it"
        raise InputError(
            f"{quoted(column.name)} holds {listing(map(quoted, column.names), 4)}, which are no "
            "folds: cross-validation would also train on the test rows.",
            f"Use `resample holdout --fold-column {quoted(column.name)}`{only}.",
        )
