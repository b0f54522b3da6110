"""--unpaired: files that hold different rows are read as one table, and then told apart again."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd

from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.metrics.items import Value
from resample_cli.options.names import Name
from resample_cli.records import Categories, Finding, Floats, Ints, Predictions, Rule
from resample_cli.report import Code
from resample_cli.results.column_names import columns_named
from resample_cli.results.damaged_marks import free_failure_doubts
from resample_cli.results.given import ExternalPredictions
from resample_cli.results.items import Results
from resample_cli.results.reading import RowColumns
from resample_cli.tables import columns as cells
from resample_cli.tables.cells import Table, origins_of
from resample_cli.tables.loaded import Loaded
from resample_cli.tables.reading import from_frame
from resample_cli.text.phrases import folded, listing, quoted

# The column that says which sample a row is of.
SAMPLE = "(sample)"
# With this share of its items in another file, a file is no independent sample.
SHARED = 0.9
# Two mixes of subgroups differ from so many standard errors.
CLEARLY = 3.3
# A column with such a name sorts the items into at most so many kinds.
MOST_KINDS = 100
_KIND = re.compile(
    r"(?i)(.*\.)?(topic|domain|difficulty|language|segment|region|country|channel|source|task)"
)

Read = Callable[[Sequence[Results], RowColumns, Roles], ExternalPredictions]


def unpaired(
    results: Sequence[Results], columns: RowColumns, roles: Roles, read: Read
) -> ExternalPredictions:
    """Reading them together gives every sample the same classes, subgroups and positive class."""
    if len(results) < 2:
        raise InputError(
            "--unpaired needs two samples.", "Give a file for each, or add --model-column."
        )
    ids = [SAMPLE, *columns.ids] if columns.ids else []
    stacked = Results("", _stacked([one.table for one in results]), results[0].log)
    unasked = _kinds_of_item(stacked.table, roles, ids)
    sorted_roles = replace(roles, subgroups=[*roles.subgroups, *map(Name, [*unasked, SAMPLE])])
    whole = read([stacked], replace(columns, ids=ids), sorted_roles).as_one_test_set()
    subgroups = dict(whole.dataset.subgroups)
    samples = subgroups.pop(SAMPLE)
    models, tested, names = [], {}, dict[str, list[str]]()
    for number, one in enumerate(results):
        if str(number) not in samples.occurring:
            raise InputError("No row has a target.", "Give rows with a known truth.", one.title)
        for model in whole.models:
            name = one.name if len(whole.models) == 1 else f"{one.name}.{model.name}"
            models.append(replace(model, name=name))
            own = samples.codes == samples.names.index(str(number))
            tested[name] = whole.tested[model.name].take(own)
            names.setdefault(model.name, []).append(name)
    dataset = replace(
        whole.dataset,
        subgroups={name: one for name, one in subgroups.items() if name not in unasked},
        files={one.title: len(one.table) for one in results},
        origins=origins_of(one.table for one in results),
    )
    assert whole.plan is not None
    description = f"{len(results)} independent test sets, predicted elsewhere"
    plan = replace(whole.plan, description=description, is_unpaired=True)
    alone = _each_alone(results, columns, roles, read)
    warnings = [_of_each_sample(one, names) for one in whole.warnings if not (alone and one.models)]
    warnings += (found for one in alone for found in one.warnings if found.models)
    warnings += _thinned_doubts(results, columns)
    marks = {
        name: one.outcomes.marks for name, one in tested.items() if one.outcomes.marks is not None
    }
    # An outage shows only beside another model's marks of the same items.
    warnings += free_failure_doubts(marks, whole.values)
    if len(item_ids := _ids_of(results, columns)) == 1:
        # Each sample numbers its own items, so an id that recurs is no subject.
        groups = [one for one in whole.suspects.groups if folded(one.name) != folded(item_ids[0])]
        whole = replace(whole, suspects=replace(whole.suspects, groups=groups))
    warnings += _other_unit_stops(tested)
    checks = [check for one in alone for check in one.rule_checks]
    checks.append(partial(_mix_doubts, subgroups, tested, whole.values))
    whole = replace(whole, rule_checks=checks, plan=plan, tested=tested)
    return replace(whole, dataset=dataset, models=models, warnings=warnings)


def _each_alone(
    results: Sequence[Results], columns: RowColumns, roles: Roles, read: Read
) -> list[ExternalPredictions]:
    """For the checks of one model's rows, whose evidence the other samples would water down.

    Empty if a sample cannot be read by itself, as when it lacks one of three classes.
    """
    with suppress(InputError):
        return [read([one], columns, roles) for one in results]
    return []


def _kinds_of_item(table: Table, roles: Roles, ids: Sequence[str]) -> list[str]:
    """The columns that sort the items before any model sees them, and that no flag names."""
    named = {folded(one.text) for one in (roles.target, *roles.subgroups) if one}
    kinds = [
        name
        for name in columns_named(table, _KIND)
        if folded(name) not in named and table.frame[name].nunique() <= MOST_KINDS
    ]
    # The tries at one item might differ in such a column.
    if kinds and ids and table.frame.duplicated([table.find(Name(one)) for one in ids]).any():
        return []
    return kinds


def _ids_of(results: Sequence[Results], columns: RowColumns) -> Sequence[str]:
    """Those of --id, or else a column `id` that every file has."""
    return columns.ids or (["id"] if all("id" in one.table.names for one in results) else [])


def _thinned_doubts(results: Sequence[Results], columns: RowColumns) -> Iterator[Finding]:
    """One file has just some of another's items, as when a run dropped those that failed.

    Two periods that each count their rows from 0 differ only at the end, so they are let through.
    """
    if not (names := _ids_of(results, columns)):
        return
    ids = []
    for one in results:
        own = one.table.frame[[one.table.find(Name(name)) for name in names]]
        ids.append(pd.MultiIndex.from_frame(own.astype(str)).unique())
    for (fewer, some), (more, every) in permutations(zip(results, ids, strict=True), 2):
        is_kept = every.isin(some)
        shared = int(is_kept.sum())
        if len(some) < len(every) and shared >= SHARED * len(some) and not is_kept[:shared].all():
            yield Finding(
                Code.UNEQUAL_SELECTION,
                f"{fewer.title} has {shared:,} of the {len(every):,} items of {more.title}, and "
                "hardly any other. The missing ones may be those that failed.",
                remedy="Give each missing item its mark, and leave --unpaired out.",
            )


def _other_unit_stops(tested: Mapping[str, Predictions]) -> Iterator[Finding]:
    """Errors have the unit of their truth, and each sample brings its own."""
    sizes = {
        name: np.quantile(np.abs(one.outcomes.truth), [0.1, 0.5, 0.9])
        for name, one in tested.items()
        if one.outcomes.target.exists and not one.outcomes.class_count
    }
    for (small, lower), (large, higher) in permutations(sizes.items(), 2):
        if higher[0] > lower[2] and higher[1] > 2 * lower[1]:
            target = tested[small].outcomes.target.name
            yield Finding(
                Code.UNLIKE_SCALES,
                f"{quoted(target)} is about {lower[1]:.3g} for {quoted(small)}, but "
                f"{higher[1]:.3g} for {quoted(large)}. Write both in one unit.",
                column=target,
            )


def _mix_doubts(
    subgroups: Mapping[str, Categories],
    tested: Mapping[str, Predictions],
    values: Sequence[Value],
    rules: Sequence[Rule],
) -> Iterator[Finding]:
    """A sample with more of the easy rows looks better, even if it is worse on every kind."""
    for rule in (rule for rule in rules if rule.is_of_two_models and rule.left.column is None):
        subject = str(rule.subject)
        baseline = next((str(one.model) for one in rule.terms if one.model != subject), subject)
        sides = tested[subject], tested[baseline]
        losses = [_losses(side, values, rule) for side in sides]
        # A share of right rows also depends on the mix of the classes.
        classes = sides[0].outcomes.target.classes
        columns = dict(subgroups)
        if classes is not None and rule.left.measure in ("accuracy", "error"):
            columns[classes.name] = classes
        for name, column in columns.items():
            codes = [column.codes[side.rows] for side in sides]
            if _gains_by_mix(codes, losses):
                yield Finding(
                    Code.UNEQUAL_SELECTION,
                    f"By {quoted(name)}, {quoted(subject)} was tested on clearly easier rows than "
                    f"{quoted(baseline)}.",
                    remedy=f"Compare them within each subgroup, by {rule.left.measure}[{name}=*].",
                    column=name,
                    rules=[rule],
                )


def _losses(side: Predictions, values: Sequence[Value], rule: Rule) -> Floats:
    """For each row, a number that is higher where the model did worse by the rule."""
    if (marks := side.outcomes.marks) is None:
        return side.outcomes.errors
    columns = [value.column for value in values]
    position = columns.index(rule.left.measure) if rule.left.measure in columns else 0
    return marks[:, position] * -(values[position].sign or 1)


def _gains_by_mix(codes: Sequence[Ints], losses: Sequence[Floats]) -> bool:
    """Whether the first side's subgroups explain a lead of over one standard error, beyond chance.

    A row's difficulty is the mean loss in its subgroup, over both sides.
    """
    usual = pd.Series(np.concatenate(losses)).groupby(np.concatenate(codes)).mean()
    difficulties = [np.asarray(usual[own], np.float64) for own in codes]
    lead = difficulties[1].mean() - difficulties[0].mean()

    def standard_error(sides: Sequence[Floats]) -> float:
        return float(np.sqrt(sum(side.var() / len(side) for side in sides)))

    return bool(lead > max(CLEARLY * standard_error(difficulties), standard_error(losses)) + 1e-9)


def _of_each_sample(finding: Finding, names: dict[str, list[str]]) -> Finding:
    return replace(finding, models=[name for model in finding.models for name in names[model]])


def _stacked(tables: Sequence[Table]) -> Table:
    """The columns that all the tables have."""
    shared = [name for name in tables[0].names if all(name in table.names for table in tables)]
    frame = pd.DataFrame({name: _column(tables, name) for name in shared})
    frame[SAMPLE] = np.repeat([str(n) for n in range(len(tables))], list(map(len, tables)))
    source = listing(dict.fromkeys(table.source for table in tables))
    return replace(from_frame(Loaded(frame), source, tables[0].options), parts=tables)


def _column(tables: Sequence[Table], name: str) -> pd.Series:
    """Each file's numbers are read by its own decimal mark."""
    if all(cells.content(table, name) == "numbers" for table in tables):
        if all(table.frame[name].dtype.kind == "i" and not table.options.na for table in tables):
            return pd.concat([table.frame[name] for table in tables], ignore_index=True)
        # A stray word is named later, if the column is used.
        with suppress(InputError):
            return pd.Series(np.concatenate([cells.read_numbers(table, name) for table in tables]))
    own = (table.cells(name) for table in tables)
    return pd.Series(np.concatenate([np.array([*one.written, None])[one.codes] for one in own]))
