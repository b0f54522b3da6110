"""--splits: splits that were made elsewhere, from a table or a scikit-learn splitter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from resample_cli import limits
from resample_cli.errors import USER_FAILURES, InputError
from resample_cli.options.arguments import Source, Splitter
from resample_cli.options.groups import FileOptions
from resample_cli.options.names import Name
from resample_cli.records import Dataset, Ints, Plan, PlanKind, Split, digest
from resample_cli.splits.given import members
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.tables.reading import read_table
from resample_cli.text.phrases import cause, counted, folded, quoted

PARTS = ("train", "test")


def as_table(dataset: Dataset, plan: Plan) -> Iterator[pd.DataFrame]:
    """The lines of a file of splits, one split at a time."""
    for number, split in enumerate(plan.splits):
        rows = dataset.file_rows[np.concatenate([split.train(), split.test])]
        parts = np.repeat(PARTS, [split.train_size, len(split.test)])
        yield pd.DataFrame({"split": number, "repeat": split.repeat, "row": rows, "part": parts})


def supplied_plan(dataset: Dataset, source: Source | Splitter) -> Plan:
    """Refuse any split that would make a score too good, or an interval too short."""
    where, repeats = str(source), None
    if isinstance(source, Splitter):
        named = _of_splitter(dataset, source)
    else:
        named, repeats = _of_table(dataset, read_table(source, FileOptions()))
    seen: dict[str, str] = {}
    for name, split in named.items():
        if (fault := _fault(dataset, split)) is not None:
            raise InputError(f"Split {name} {fault[0]}.", fault[1], where)
        twin = seen.setdefault(digest([np.sort(split.train()), np.sort(split.test)]), name)
        if twin != name:
            problem = f"Splits {twin} and {name} are the same, and would count as two."
            raise InputError(problem, "Keep one of them.", where)
    splits = _in_repeats(dataset, list(named.values()), repeats, where)
    kind: PlanKind = "test-set" if len(splits) == 1 else "resampled"
    if len(splits) > 1 and all(_leaves_one_out(dataset, split) for split in splits):
        kind = "leave-one-out"
    training = digest([np.sort(split.train()) for split in splits])[:12]
    description = f"{counted(len(splits), 'split')} from {where}"
    is_used = np.zeros(len(dataset), dtype=bool)
    for split in splits:
        is_used[split.train()] = is_used[split.test] = True
    if not is_used.all():
        description += f", which leave {counted(int((~is_used).sum()), 'row')} unused"
    is_tested = np.isin(np.arange(len(dataset)), np.concatenate([split.test for split in splits]))
    if len(splits) > 1 and (untested := int((is_used & ~is_tested).sum())):
        description += f", with {counted(untested, 'row')} in no test set"
    return Plan(
        "supplied", description, kind, splits, f"training rows {training}", is_from_column=True,
        unused_at_end=0 if isinstance(source, Splitter) else int(is_used[::-1].argmax()),
    )  # fmt: skip


def _leaves_one_out(dataset: Dataset, split: Split) -> bool:
    return (
        len(split.test) == 1
        and len(np.unique(split.train())) == split.train_size == len(dataset) - 1
    )


def _of_splitter(dataset: Dataset, splitter: Splitter) -> dict[str, Split]:
    """It gets the usable rows' numeric features, their targets and any groups."""
    features = pd.DataFrame(dataset.numbers, index=range(len(dataset)))
    arguments: list[Any] = [features, dataset.target.decode(dataset.target.values)]
    if dataset.group is not None:
        arguments.append(dataset.group.levels[dataset.group.codes])
    try:
        given = splitter.content
        made = given.split(*arguments) if hasattr(given, "split") else given
        pairs = list(islice(made, limits.SPLITS + 1))
        sides = [[np.asarray(rows) for rows in (train, test)] for train, test in pairs]
    except USER_FAILURES as error:
        remedy = "A splitter that needs groups gets them from `group`."
        raise InputError(f"It failed: {cause(error)}", remedy, str(splitter)) from error
    # Pairs were made without knowing which rows would be left out.
    are_pairs = not hasattr(given, "split")
    count = _rows_of_the_table(dataset) if are_pairs else len(dataset)
    for rows in (rows for both in sides for rows in both if len(rows)):
        if rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count:
            which = "of the table" if are_pairs else "that have a target"
            raise InputError(
                f"It gave rows that are not among the {count:,} {which}.",
                "It must give their positions, from 0.",
                str(splitter),
            )
    _check_count(len(sides), str(splitter))
    if are_pairs:
        usable = pd.Index(dataset.file_rows)
        places = [[usable.get_indexer(pd.Index(rows)) for rows in both] for both in sides]
        sides = [[rows[rows >= 0] for rows in both] for both in places]
    return {str(number): Split.of(train, test) for number, (train, test) in enumerate(sides)}


def _rows_of_the_table(dataset: Dataset) -> int:
    unselected = sum(origin.unselected for origin in dataset.origins.values())
    return len(dataset) + dataset.rows_without_target + unselected


def _check_count(count: int, where: str) -> None:
    if not 0 < count <= limits.SPLITS:
        raise InputError(f"There must be from 1 to {limits.SPLITS:,} splits.", "", where)


def _of_table(dataset: Dataset, table: Table) -> tuple[dict[str, Split], Ints | None]:
    """The splits by name, in the order of the file, and the repeat of each if the file says."""
    names, splits = _labels(table, "split")
    repeats = _labels(table, "repeat")[1] if "repeat" in map(folded, table.names) else None
    if repeats is not None:
        # The folds of each repeat may be numbered afresh.
        splits = pd.factorize(repeats * len(names) + splits)[0]
        if splits.max() >= len(names):
            names = [str(number) for number in range(splits.max() + 1)]
    _check_count(len(names), table.source)
    words, parts = _labels(table, "part")
    for code, word in enumerate(words):
        if folded(word) not in PARTS:
            place = table.at(int((parts == code).argmax()))
            raise InputError(f"The part cannot be {quoted(word)}.", "Write train or test.", place)
    is_test = np.array([folded(word) == "test" for word in words])[parts]
    positions, found, lines_of = _positions(dataset, table), {}, members(splits)
    for name, lines in zip(names, lines_of, strict=True):
        usable = lines[positions[lines] >= 0]
        found[name] = Split.of(
            positions[usable[~is_test[usable]]], positions[usable[is_test[usable]]]
        )
    return found, None if repeats is None else repeats[[lines[0] for lines in lines_of]]


def _labels(table: Table, column: str) -> tuple[list[str], Ints]:
    """The distinct cells in the order in which they first appear, and each line's place in that."""
    codes, values = pd.factorize(table.frame[table.find(Name(column, "--splits"))])
    if codes.min() < 0:
        raise InputError(f"The {column} is empty.", "Fill it in.", table.at(int(codes.argmin())))
    return [str(value).strip() for value in values], codes


def _positions(dataset: Dataset, table: Table) -> Ints:
    """Each line's row of the dataset, or −1 if --where or a missing target left that row out."""
    rows = columns.loose_numbers(table, table.find(Name("row", "--splits")))
    count = _rows_of_the_table(dataset)
    exists = (rows >= 0) & (rows < count) & (rows % 1 == 0)
    if not exists.all():
        line = int(exists.argmin())
        raise InputError(
            f"{dataset.source} has no row {rows[line]:g}.",
            f"Its rows count from 0 to {count - 1:,}, without the header. R counts from 1.",
            table.at(line),
        )
    return np.asarray(pd.Index(dataset.file_rows).get_indexer(pd.Index(rows.astype(np.intp))))


def _fault(dataset: Dataset, split: Split) -> tuple[str, str] | None:
    """What is wrong with a split, and the remedy."""
    train, test, group, time = split.train(), split.test, dataset.group, dataset.time
    if not len(train) or not len(test):
        return f"has no {'test' if len(train) else 'training'} row", "Give it rows with a target."
    if len(shared := np.intersect1d(train, test)):
        return f"has row {dataset.file_rows[shared[0]]} on both sides", "Keep it on one."
    if len(np.unique(test)) < len(test):
        return "tests a row twice", "List each test row once."
    if time is not None:
        if time.codes[train].max() >= time.codes[test].min():
            return (
                f"trains on rows that are no earlier in {quoted(time.name)} than some test rows",
                "If that is meant, as for purged splits, leave the time out.",
            )
    elif group is not None and len(both := np.intersect1d(group.codes[train], group.codes[test])):
        name = f"{quoted(group.names[both[0]])} of {quoted(group.name)}"
        return f"has the group {name} on both sides", "Keep each group on one side."
    return None


def _in_repeats(
    dataset: Dataset, splits: Sequence[Split], repeats: Ints | None, where: str
) -> list[Split]:
    """A repeat tests no row twice. Where none is given, each goes on for as long as that holds."""
    order = range(len(splits)) if repeats is None else np.argsort(repeats, kind="stable").tolist()
    found: list[Split] = []
    last_tested_in = np.full(len(dataset), -1)
    for position in order:
        split, repeat = splits[position], found[-1].repeat if found else 0
        repeat = repeat if repeats is None else int(repeats[position])
        if (last_tested_in[split.test] == repeat).any():
            if repeats is not None:
                remedy = "Give such splits different repeats, or leave that column out."
                raise InputError("A row is tested twice in one repeat.", remedy, where)
            repeat += 1
        last_tested_in[split.test] = repeat
        found.append(replace(split, repeat=repeat))
    return found
