"""Two files that both hold the targets or the subgroups, and that disagree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from resample_cli.data import labels
from resample_cli.records import Dataset, Finding, Floats, History, Ints
from resample_cli.report import Code
from resample_cli.results.damaged_marks import all_have_the_best
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted

# Corrections of labels that all favour one model must be this unlikely by chance.
CHANCE = 0.001
# Corrections touch under this share of the targets, and leave the errors within this factor.
CORRECTED, FLATTERED = 0.1, 1.25


def changed_truths(
    name: str, errors: Floats, truths: Sequence[tuple[Table, str]]
) -> Iterator[Finding]:
    """`truths` has the column of --truth, and the one that the file of predictions brought along.

    Labels that were corrected at random do not all turn out as the model said.
    """
    both, _ = labels.read_labels(truths)
    scored, brought = np.split(both.codes, 2)
    changed = np.flatnonzero((scored != brought) & np.isin(brought, scored))
    (table, column), (other, _) = truths
    evidence = (
        f"In {len(changed):,} rows, {table.source} has another {quoted(column)} than {other.source}"
    )
    if all_have_the_best(-errors, changed, CHANCE):
        yield Finding(
            Code.LEAKAGE,
            f"{evidence}, and each time it is what {quoted(name)} predicts.",
            remedy="Check whether those labels were taken from the model, or only its errors were "
            "reviewed.",
            models=[name],
        )
    elif len(changed) > CORRECTED * len(errors) and errors[changed].mean() < 1 / 3:
        yield Finding(
            Code.TWO_TRUTHS,
            f"{evidence}, and mostly it is what {quoted(name)} predicts.",
            remedy="Check which file has the current labels.",
            models=[name],
        )


def revised_truths(
    dataset: Dataset, history: History, forecasts: Mapping[str, Floats], source: str
) -> Iterator[Finding]:
    """Actuals that were cleaned, or are provisional, may lie nearer to the forecasts."""
    assert dataset.time is not None
    cells = pd.MultiIndex.from_arrays([dataset.series, history.period_of[dataset.time.codes]])
    known = pd.Series(history.values, [history.series, history.periods]).reindex(cells).to_numpy()
    truth = dataset.target.values
    known = np.where(np.isnan(known), truth, known)
    for name, forecast in forecasts.items():
        scored, other = (np.abs(forecast - one).mean() for one in (truth, known))
        if np.mean(known != truth) > CORRECTED and other > FLATTERED * scored:
            yield Finding(
                Code.TWO_TRUTHS,
                f"{source} has other values of {quoted(dataset.target.name)} for "
                f"{np.mean(known != truth):.0%} of the tested rows. By those, {quoted(name)} has a "
                f"mean error of {other:.3g}, and not {scored:.3g}.",
                remedy="Check which file has the final values.",
                models=[name],
            )


def moved_subgroups(
    truth: Table, results: Table, rows: tuple[Ints, Ints], names: Iterable[str]
) -> Iterator[Finding]:
    """`rows` has each item's row in --truth, and in a file of results. `names` are of subgroups."""
    for name in (name for name in names if name in truth.names and name in results.names):
        both, _ = labels.read_labels([(truth.take(rows[0]), name), (results.take(rows[1]), name)])
        scored, brought = np.split(both.codes, 2)
        if (share := np.mean((scored != brought) & np.isin(brought, scored))) > CORRECTED:
            yield Finding(
                Code.TWO_TRUTHS,
                f"For {share:.0%} of the items, {truth.source} has another {quoted(name)} than "
                f"{results.source}.",
                remedy="Check which file has the current values.",
                column=name,
            )
