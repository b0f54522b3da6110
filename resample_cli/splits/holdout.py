"""One test set, or several drawn independently."""

import math

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from resample_cli.errors import InputError
from resample_cli.records import Dataset, Ints, Plan, Split
from resample_cli.splits.folds import by_group_phrase
from resample_cli.text.phrases import counted, listing, quoted


def held_out_count(size: float | int, units: int, noun: str, flag: str) -> int:
    count = size if isinstance(size, int) else math.ceil(size * units)
    if count >= units:
        raise InputError(
            f"{flag} {size} leaves nothing to train on: there are {counted(units, noun)}.",
            f"Give a smaller share, or a smaller number of {noun}s.",
        )
    return count


def random_holdout(
    dataset: Dataset,
    pool: Ints,
    size: float | int,
    repeats: int,
    stratify: bool,
    seed: int,
    flag: str,
) -> Plan:
    """Draw test sets at random. Repeat r is the split that the seed `seed + r` gives."""
    seeds = [(seed + repeat) % 2**32 for repeat in range(repeats)]
    if dataset.group is None:
        count = held_out_count(size, len(pool), "row", flag)
        classes = dataset.target.values[pool] if stratify else None
        if classes is not None:
            _check_strata(dataset, classes, count, flag)
        pairs = [
            train_test_split(pool, test_size=size, stratify=classes, random_state=s) for s in seeds
        ]
        scheme, kind = ("stratified-holdout", "stratified") if stratify else ("holdout", "random")
    else:
        groups = dataset.group.codes[pool]
        held_out_count(size, len(np.unique(groups)), "group", flag)
        splitters = [GroupShuffleSplit(1, test_size=size, random_state=s) for s in seeds]
        pairs = [[pool[side] for side in next(s.split(pool, groups=groups))] for s in splitters]
        scheme, kind = "group-holdout", "random"
    splits = [Split.of(train, test, repeat) for repeat, (train, test) in enumerate(pairs)]
    if repeats == 1:
        description = f"one {kind} split{by_group_phrase(dataset)}"
        return Plan(scheme, description, "test-set", splits, is_random=True)
    description = f"{repeats} {kind} splits{by_group_phrase(dataset)}"
    return Plan(f"repeated-{scheme}", description, "resampled", splits, is_random=True)


def _check_strata(dataset: Dataset, classes: Ints, count: int, flag: str) -> None:
    sizes = np.bincount(classes)
    lone = [quoted(dataset.target.class_names[label]) for label in np.flatnonzero(sizes == 1)]
    if lone:
        raise InputError(
            f"A stratified split needs two rows of each class, but {listing(lone)} "
            f"{'has' if len(lone) == 1 else 'have'} only one.",
            "Merge or remove such classes, or add --no-stratify.",
        )
    if min(count, len(classes) - count) < np.count_nonzero(sizes):
        raise InputError(
            f"{count} test rows of {len(classes)} leave one side too small to hold every class.",
            f"Change {flag}, or add --no-stratify.",
        )


def separate_file(dataset: Dataset, source: str) -> Plan:
    rows = np.arange(len(dataset))
    train, test = np.split(rows, [dataset.first_file_rows])
    group, time = dataset.group, dataset.time
    if time is not None:
        if time.codes[test].min() <= time.codes[train].max():
            raise InputError(
                f"Not every test row is later in {quoted(time.name)} than the training rows.",
                "Cut the two files at one point in time, or leave the time column undeclared.",
                source,
            )
    elif group is not None and len(shared := np.intersect1d(group.codes[train], group.codes[test])):
        raise InputError(
            f"{counted(len(shared), 'group')} of {quoted(group.name)}, such as "
            f"{quoted(group.names[shared[0]])}, appear in both the training and the test file.",
            "Keep each group in one file.",
            source,
        )
    return Plan("test-data", f"tested on {source}", "test-set", [Split.of(train, test)])
