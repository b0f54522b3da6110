"""For `score`: files from --predictions, read as one test set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from resample_cli.data import labels
from resample_cli.data.roles import Roles
from resample_cli.errors import InputError
from resample_cli.options.arguments import Frame, split_label
from resample_cli.options.names import Name
from resample_cli.records import (
    PREDICTION_COLUMNS,
    Categories,
    Dataset,
    Finding,
    Target,
    ValueTarget,
    Weights,
)
from resample_cli.records.arrays import label_array
from resample_cli.results.given import ExternalModel, ExternalPredictions
from resample_cli.results.reading import check_names_apart
from resample_cli.saving.predictions import SavedPredictions, is_predictions_file, read_saved
from resample_cli.tables import files
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted


def several_splits_error(source: str) -> InputError:
    return InputError(
        "These predictions come from several splits, which are not one test set.",
        "Read their intervals from the run that saved them, or give the file to "
        "`resample compare` together with its data.",
        source,
    )


def side_by_side(arguments: Sequence[Any]) -> list[SavedPredictions]:
    """The models of these files, under any labels. Empty unless all are from --predictions."""
    found: list[SavedPredictions] = []
    for label, source in map(split_label, arguments):
        if not is_predictions_file(content := _content_of(source)):
            return []
        models = read_saved(str(source), content)
        for model in models:
            name = f"{label}.{model.name}" if label and len(models) > 1 else label or model.name
            found.append(replace(model, name=name))
    check_names_apart([model.name for model in found])
    return found


def _content_of(source: Any) -> bytes:
    """Empty for a pipe, which could not be read again, and for a frame of other columns."""
    if isinstance(source, Frame) and isinstance(frame := source.content, pd.DataFrame):
        is_ours = list(frame.columns[:5]) == list(PREDICTION_COLUMNS)
        return frame.to_csv(index=False).encode() if is_ours else b""
    is_file = isinstance(source, str) and Path(source).is_file()
    return files.read_file(source).content if is_file else b""


def _how_tested(model: SavedPredictions) -> dict[str, object]:
    columns = [name for name in ("row", "truth", "group", "time", "weight") if name in model.lines]
    return {"classes": model.class_names} | {name: model.texts(name) for name in columns}


def _in_order_of(first: SavedPredictions, model: SavedPredictions) -> SavedPredictions:
    """Someone may have sorted a file, to look at its worst lines."""
    if model is first or len(model.lines) != len(first.lines):
        return model
    wanted, own = (np.argsort(one.whole_numbers("row"), kind="stable") for one in (first, model))
    order = own[np.argsort(wanted)]
    return replace(model, lines=model.lines.iloc[order])


def from_saved(saved: list[SavedPredictions], roles: Roles) -> ExternalPredictions:
    first = saved[0]
    saved = [_in_order_of(first, model) for model in saved]
    for model in saved:
        if model.whole_numbers("split").max() > 0:
            raise several_splits_error(model.source)
        if model is not first and _how_tested(model) != _how_tested(first):
            raise InputError(
                f"{quoted(model.name)} and {quoted(first.name)} were not scored on the same rows, "
                "with the same groups, times and weights.",
                "Save both with `resample holdout --predictions`, from the same data and flags.",
                model.source,
            )
    target: Target
    if first.class_names:
        truth = first.codes("truth", first.class_names)
        classes = Categories("truth", truth, label_array(first.class_names), first.facts.places)
        target = labels.target_of(classes, roles.positive)
    elif roles.positive is None:
        target = ValueTarget("truth", first.numbers("truth"))
    else:
        raise InputError("A positive class does not apply to a regression.", "Leave it out.")
    if "weight" in first.lines:
        target = replace(target, weights=Weights("weight", first.numbers("weight")))
    group, time = (
        labels.from_values(name, first.whole_numbers(name)) if name in first.lines else None
        for name in ("group", "time")
    )
    dataset = Dataset(first.source, first.whole_numbers("row"), target, group=group, time=time)
    models = [
        ExternalModel(m.name, m.outcomes(target), m.facts.constant, params=m.facts.params)
        for m in saved
    ]
    doubts = [doubt for model in saved for doubt in model.doubts]
    return ExternalPredictions(dataset, models, no_saved_column, doubts)


def with_saved_positive(saved: list[SavedPredictions], roles: Roles) -> Roles:
    positives = {model.facts.positive for model in saved} - {None}
    if roles.positive is not None or not positives:
        return roles
    if len(positives) > 1:
        raise InputError("The files were saved with different positive classes.", "Add --positive.")
    return replace(roles, positive=Name(str(positives.pop())))


def no_saved_column(name: Name, needs_numbers: bool) -> NoReturn:
    raise InputError(
        f"A file from --predictions does not hold {quoted(name.text)}.",
        "Ask for it in `resample holdout`, which has the data, or in "
        "`resample compare DATA old=FILE new=FILE` with the same --test-size.",
        name.where,
    )


def with_saved_roles(saved: list[SavedPredictions], roles: Roles) -> Roles:
    """Add the roles of a file from --predictions that is read as a plain table."""
    # The lines of several splits or models would count as new rows, so both are refused.
    from_saved(saved, Roles())
    if len(saved) > 1:
        raise InputError(
            "This file holds several models, one below the other, not one per column.",
            "Give it no column flags, or keep the lines of one model.",
            saved[0].source,
        )
    group, time, weight = (
        Name(name) if name in saved[0].lines else None for name in ("group", "time", "weight")
    )
    return replace(
        roles, group=roles.group or group, time=roles.time or time, weight=roles.weight or weight
    )


def saved_doubts(model: str, table: Table) -> Iterator[Finding]:
    """Those of a file from --predictions that is read as a plain table."""
    if not {"about", *PREDICTION_COLUMNS} <= set(table.names):
        return
    # Only a model's first line has their evidence, and --where may have left that out.
    lines = pd.concat([table.frame, table.left_out])
    lines = lines[lines["about"].notna()]
    for name in table.frame["model"].unique():
        own = lines[lines["model"] == name]
        for doubt in SavedPredictions(str(name), table.source, own).doubts:
            yield replace(doubt, models=[model] if model else [])
