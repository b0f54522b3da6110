"""Rows that share an id are tries at one item, but only if nothing says otherwise."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from resample_cli.data.suspects import named_like
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Finding, Floats, Ints, Rule
from resample_cli.report import Code
from resample_cli.results.column_names import MODEL, TIMING, columns_named
from resample_cli.results.items import Results, ids_of, labels_of, values_of
from resample_cli.results.reading import RowColumns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, listing, quoted

# So many items with several rows are examined, by so many columns.
ITEMS, COLUMNS = 2_000, 200
# A column sorts rows into kinds if it has at most this many values, or as many as an item has rows.
FEW_KINDS = 10
# A pattern must be at least this strong, and this unlikely by chance.
LEAST_CORRELATION, CHANCE = 0.1, 0.001
# A running mean is sought in so many first rows.
RUNNING_ROWS = 60
# So many changes between tries do not all go up by chance.
RISES = 12
# Among so many different times, under this share of an item's later tries repeat one by chance.
MANY_TIMES, REPLAYED = 20, 0.4
# In so many first rows, this share of copies counts, under an id with so many values.
MOST_ROWS, COPIED_SHARE, FEWEST_KEYS = 20_000, 0.02, 50

_COUNTS_TRIES = re.compile(r"(?i)seed|random.?state|(?<![a-z])(try|rep|repeat|run|epoch)(?![a-z])")
# The parts of one try, whose costs add up.
_COUNTS_PARTS = re.compile(r"(?i)(step|turn|call|chunk|span)(.?(no|id|idx|index|number))?")
_QUESTION = re.compile(r"(?i)(.*\.)?(question|input|doc_hash)")
_SUMMARIES = ("all", "mean", "average", "total", "overall")


def check_rows(results: Results, columns: RowColumns, used: Collection[str] = ()) -> None:
    """Refuse rows that would be averaged although they are unlike.

    `used` has the other columns that may differ between tries, such as the predictions.
    """
    table = results.table
    values = [results.column(value.column) for value in columns.values]
    for name in values:
        _check_one_measure(table, name)
    ids = [table.find(Name(name, "--id")) for name in columns.ids]
    if values:
        _check_other_lines(table, ids[:1], values[0])
    if not ids:
        return
    items, names = pd.factorize(ids_of(table, ids))
    _check_summary(table, ids, names)
    tried = None if columns.try_column is None else Name(columns.try_column, "--try-column")
    if tried is not None:
        tries = pd.factorize(labels_of(table, tried))[0]
        items = pd.factorize(items * (tries.max() + 1) + tries)[0]
    shared = np.flatnonzero(np.bincount(items) > 1)
    if not len(shared):
        return
    rows = np.flatnonzero(np.isin(items, shared[:ITEMS]))
    marks = values_of(table, Name(values[0]))[rows] if values else None
    others = [name for name in table.names[:COLUMNS] if name not in (*ids, *values, *used)]
    _check_kinds(table, rows, pd.factorize(items[rows])[0], others, ids, marks)
    if tried is not None:
        raise InputError(
            f"This item has two rows for one value of {quoted(tried.text)}.",
            "Remove the repeat. If they are different items, add a second --id.",
            table.at(int(np.flatnonzero(items == shared[0])[1])),
        )


def _check_kinds(
    table: Table, rows: Ints, items: Ints, names: list[str], ids: list[str], marks: Floats | None
) -> None:
    """`rows` are those of some items that have several. `items` and `marks` go with them."""
    sizes = np.bincount(items)
    cells = table.frame[names].take(rows)
    distinct = cells.groupby(items).nunique(dropna=False)
    kinds = {
        name: count
        for name in names
        if (distinct[name] > 1).all()
        and (count := table.frame[name].head(100_000).nunique()) <= max(FEW_KINDS, sizes.max())
        and not _numbers_tries(cells[name], items, marks)
    }
    questions = [name for name in names if _QUESTION.fullmatch(name) and distinct[name].max() > 1]
    if not kinds and not questions:
        return
    name = min(kinds, key=kinds.__getitem__) if kinds else questions[0]
    shown = table.cells(name).texts
    problem = f"The questions under one id differ, by {quoted(questions[0])}." if questions else ""
    as_items = " ".join(f"--id {quoted(one)}" for one in (*ids, name))
    remedy = f"For different items, give {as_items}. For tries, add --try-column {quoted(name)}."
    if kinds:
        problem += (
            f" The rows that share an id are of {len(shown)} kinds by {quoted(name)} "
            f"({listing(map(quoted, shown), 4)}), so they may not be tries at one item."
        )
        # The first attempt has every item, and a retry only those that failed.
        commonest = shown[table.cells(name).counts().argsort(kind="stable")[-1]]
        if _COUNTS_PARTS.fullmatch(name):
            remedy = f"For the parts of one try, write one row with their total. {remedy}"
        remedy = (
            f"For one kind, add --where {quoted(f'{name}={commonest}', 200)}. For models, add "
            f"--model-column {quoted(name)}. {remedy}"
        )
    raise InputError(problem.strip(), remedy, table.source)


def _numbers_tries(cells: pd.Series, items: Ints, marks: Floats | None) -> bool:
    """Whether a column looks like a counter or a seed, and its values have like marks."""
    codes, levels = pd.factorize(cells, sort=True)
    texts = [str(level) for level in levels]
    if _COUNTS_PARTS.fullmatch(str(cells.name)):
        return False
    if len({re.sub(r"\d+", "0", text) for text in texts}) > 1 or codes.min() < 0:
        return False
    counts_up = cells.dtype.kind in "iu" and levels[0] in (0, 1) and np.ptp(levels) < len(levels)
    is_named = _COUNTS_TRIES.search(f"{cells.name} {texts[0]}") is not None
    return bool(counts_up or is_named) and not _have_unlike_marks(codes, items, marks)


def _have_unlike_marks(tries: Ints, items: Ints, marks: Floats | None) -> bool:
    """The F test of the tries, in a table of items by tries. Unequal tries have their own check."""
    count, sizes = tries.max() + 1, np.bincount(items)
    if marks is None or (sizes != count).any() or len(sizes) < 2:
        return False
    own = marks - (np.bincount(items, marks) / sizes)[items]
    effects = (np.bincount(tries, own) / np.bincount(tries))[tries]
    between = float(effects @ effects)
    within = max(float((own - effects) @ (own - effects)), 1e-300)
    ratio = between / within * (len(sizes) - 1)
    is_strong = between > LEAST_CORRELATION**2 * within
    return bool(
        is_strong and special.fdtrc(count - 1, (count - 1) * (len(sizes) - 1), ratio) < CHANCE
    )


def _check_summary(table: Table, ids: Sequence[str], names: pd.Index) -> None:
    if len(ids) > 1 or names.dtype.kind in "iu" or table.options.keep_last_row:
        return
    for name in names[names.str.lower().isin(_SUMMARIES)]:
        raise InputError(
            f"The item {quoted(name)} looks like a summary of the others.",
            f"Add --where {quoted(f'{ids[0]}!={name}')}. If it is an item, add --keep-last-row.",
            table.source,
        )


def _check_other_lines(table: Table, ids: Sequence[str], value: str) -> None:
    """A log of events has lines without a mark. Name the kind that has every item's."""
    is_marked = table.frame[value].notna()
    named = (table.frame[name] for name in ids)
    if is_marked.all() or not all(one.dropna().isin(one[is_marked]).all() for one in named):
        return
    for name in table.names[:COLUMNS]:
        kinds = table.frame[name][is_marked].unique()
        if len(kinds) == 1 and name != value and (table.frame[name] == kinds[0]).equals(is_marked):
            raise InputError(
                f"Only the rows whose {quoted(name)} is {quoted(kinds[0])} have a {quoted(value)}.",
                f"If the others are no results, add --where {quoted(f'{name}={kinds[0]}', 200)}. "
                "If they are failures, fill in their mark, or they would flatter the model.",
                table.source,
            )


def check_one_metric(table: Table) -> None:
    for name in table.names:
        is_named = folded(name) == "metric" and not table.holds_numbers(name)
        if is_named and len(kinds := table.cells(name).texts) > 1:
            raise InputError(
                f"By the column {quoted(name)}, the rows hold several metrics: "
                f"{listing(map(quoted, kinds), 4)}. They cannot be scored together.",
                f"Choose one, as with --where {quoted(f'{name}={kinds[0]}', 200)}.",
                table.source,
            )


def _check_one_measure(table: Table, value: str) -> None:
    """Refuse a column that holds one measure in some rows, and another in the rest."""
    check_one_metric(table)
    own = table.frame[value]
    numbered = [name for name in table.names[:COLUMNS] if table.holds_numbers(name)]
    if value not in numbered or own.head(1_000).nunique() <= 2:
        return
    equal = {name: table.frame[name] == own for name in numbered if name != value}
    sources = [name for name, same in equal.items() if 0.1 < same.mean() < 0.9]
    if len(sources) > 1 and (np.sum([equal[name] for name in sources], axis=0) == 1).mean() > 0.98:
        raise InputError(
            f"{quoted(value)} is {listing(map(quoted, sources), 4)} in different rows, so it holds "
            "several measures, which may not even share a direction.",
            f"Score one, as with --value {quoted(sources[0])} --where {quoted(f'{sources[0]}!=')}.",
            table.source,
        )


def unequal_tries(model: str, tries: Ints, marks: Floats) -> Iterator[Finding]:
    """`marks` has each item's mean over its tries. Lost failures, or retries, tie the two."""
    if len(tries) < 4 or np.ptp(tries) == 0 or np.ptp(marks) == 0:
        return
    correlation = float(np.corrcoef(tries, marks)[0, 1])
    t = abs(correlation) * math.sqrt((len(tries) - 2) / max(1 - correlation**2, 1e-12))
    if abs(correlation) >= LEAST_CORRELATION and 2 * special.stdtr(len(tries) - 2, -t) < CHANCE:
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"{quoted(model)} has from {tries.min():,} to {tries.max():,} tries at an item, and "
            f"their number goes with the mark (correlation {abs(correlation):.2f}). Lost failures, "
            "or tries until one succeeds, bias its mean.",
            remedy="Give every item the same number of tries, with those that failed.",
            models=[model],
        )


def unlike_runs(model: str, items: Ints, marks: Floats) -> Iterator[Finding]:
    """`items` and `marks` are those of each row. A harness may add a run to the file of another."""
    if len(items) == items.max() + 1:
        return
    runs = np.asarray(pd.Series(items).groupby(items).cumcount(), dtype=np.intp)
    if (np.diff(runs) >= 0).all() and _have_unlike_marks(runs, items, marks):
        means = np.bincount(runs, marks) / np.bincount(runs)
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"{quoted(model)} has {len(means):,} runs, one after the other, whose means are "
            f"clearly unlike: {listing((f'{mean:.3g}' for mean in means), 4)}.",
            remedy="Keep only the run of this model.",
            models=[model],
        )


def best_so_far(model: str, items: Ints, marks: Floats) -> Iterator[Finding]:
    """`items` and `marks` are those of each row. A harness may carry the best mark forward."""
    if len(items) == items.max() + 1:
        return
    order = np.argsort(items, kind="stable")
    steps = np.diff(marks[order])[np.diff(items[order]) == 0]
    is_sorted = (np.diff(marks) >= 0).all()
    if steps.min() >= 0 and np.count_nonzero(steps) >= RISES and not is_sorted:
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"From one try at an item to the next, the mark of {quoted(model)} rises "
            f"{np.count_nonzero(steps):,} times and never falls. It may be the best mark so far.",
            remedy="Give each try its own mark.",
            models=[model],
        )


def running_mean_doubts(model: str, marks: Floats) -> Iterator[Finding]:
    """A harness may log the accuracy so far. Then n × the nth value counts the right answers."""
    marks = marks[:RUNNING_ROWS] / (100 if marks.max() > 1 else 1)
    own_marks = np.diff(marks * np.arange(1, len(marks) + 1), prepend=0)
    are_marks = np.minimum(np.abs(own_marks), np.abs(own_marks - 1)) < 0.1
    # Tiny costs are all near the mark 0.
    if len(np.unique(marks)) >= RUNNING_ROWS / 2 and are_marks.all() and own_marks.max() > 0.5:
        yield Finding(
            Code.UNEQUAL_TRIES,
            f"Each mark of {quoted(model)} is the mean of all marks so far, so the rows are no "
            "separate results.",
            remedy="Give each item its own mark.",
            models=[model],
        )


def replay_doubts(
    model: str, items: Ints, table: Table, rules: Sequence[Rule]
) -> Iterator[Finding]:
    """`items` has the item of each row. A model may repeat its answer, but not the time it took."""
    concerned = [r for r in rules if r.subject == model and r.left.measure.startswith("pass_")]
    timings = columns_named(table, TIMING, "duration", "duration_s", "duration_ms")
    for name in filter(table.holds_numbers, timings):
        times = table.frame[name]
        if not concerned or times.nunique() < max(MANY_TIMES, items.max() / 4):
            continue
        is_again = pd.DataFrame({"item": items, "time": times.to_numpy()}).dropna().duplicated()
        if is_again.sum() > REPLAYED * (len(items) - items.max() - 1):
            yield Finding(
                Code.UNEQUAL_TRIES,
                f"{is_again.sum():,} tries of {quoted(model)} have the very same {quoted(name)} as "
                "another at their item. They seem to be copies, or replayed from a cache.",
                remedy="Keep each try once, and run the others without the cache.",
                column=name,
                rules=concerned,
            )


def own_model_name(table: Table) -> str:
    """What columns such as `model` and `branch` say in every row. Otherwise empty."""
    names = columns_named(table, MODEL, "variant", "version", "branch", "ref", "arm")
    named = (table.cells(name).texts for name in names)
    return " ".join(texts[0] for texts in named if len(texts) == 1)


def reducer_doubts(
    name: str, results: Results, columns: Mapping[str, str], rules: Sequence[Rule]
) -> Iterator[Finding]:
    """A task that asks for three right tries of three is far harder than their mean.

    `columns` has the column of each metric that is a mean. Only a scorer's marks are reduced.
    """
    if results.log is None or results.log.reducer is None:
        return
    marks = results.log.values.values()
    if not (means := [one for one, column in columns.items() if results.column(column) in marks]):
        return
    # The highest of several tries is never below their mean, which is then safe for a lower bound.
    own = (one for one in rules if one.subject == name and not one.is_of_two_models)
    ceilings = [one for one in own if one.left.measure in means and "<" in one.sides[-1][0]]
    is_highest = results.log.reducer.startswith(("max", "pass_at"))
    yield Finding(
        Code.UNEQUAL_TRIES,
        f"The task of {quoted(name)} scores an item by {quoted(results.log.reducer)} of its "
        "tries, but this is their mean.",
        remedy="Gate pass_at or pass_all, unless the mean is meant.",
        models=[name],
        metrics=means,
        rules=ceilings if is_highest and ceilings else None,
        is_only_a_note=is_highest and not ceilings,
        is_only_for_bounds=True,
    )


def copied_item_doubts(table: Table, group: str | None) -> Iterator[Finding]:
    """Without --id: a join has repeated whole rows, as the column that numbers the items shows."""
    first = table.frame.head(MOST_ROWS)
    for name in (name for name in table.names[:COLUMNS] if named_like(name) == "identifier"):
        # As the group, it widens the interval. But each copy still counts in the score.
        if folded(name) == folded(group or "") and first[name].value_counts().nunique() == 1:
            continue
        is_again = first[name].duplicated()
        is_key = first[name].notna().all() and (~is_again).sum() >= FEWEST_KEYS
        if not is_key or is_again.mean() < COPIED_SHARE:
            continue
        if is_again.equals(first.astype(str).duplicated()):
            yield Finding(
                Code.DUPLICATE_ROWS,
                f"{is_again.sum():,} of {len(first):,} rows repeat another in every cell, also in "
                f"{quoted(name)}.",
                remedy=f"Remove the repeats, or add --id {quoted(name)}.",
                column=name,
            )
            return
