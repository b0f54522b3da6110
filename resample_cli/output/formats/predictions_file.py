"""The files with a line for each row: the predictions, which read back exactly, and the changes."""

from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from resample_cli.metrics.ranking import AucScorer, PrecisionScorer
from resample_cli.output.formats.tidy import inert
from resample_cli.records import Export, Outcomes


def _margins_matter(outcomes: Outcomes) -> bool:
    """Whether the probabilities alone would rank the rows otherwise, as when they reach 1.0."""
    if outcomes.margins is None or outcomes.probabilities is None:
        return outcomes.margins is not None
    return any(
        scorer(outcomes.truth == label, outcomes.ranking(label)).value
        != scorer(outcomes.truth == label, outcomes.probabilities[:, label]).value
        for label in np.unique(outcomes.truth).tolist()
        for scorer in (AucScorer, PrecisionScorer)
    )


def _lines(export: Export, model: str, for_a_file: bool) -> pd.DataFrame:
    """A file has its labels as inert text, and a data frame has them as they are."""
    dataset, predictions = export.dataset, export.predictions[model]
    outcomes, rows, classes = predictions.outcomes, predictions.rows, dataset.target.class_names
    columns: dict[str, Any] = {
        "model": inert(model) if for_a_file else model,
        "split": predictions.splits,
        "row": dataset.file_rows[rows],
    }
    for name, values in (("truth", outcomes.truth), ("prediction", outcomes.predicted)):
        if classes and for_a_file:
            columns[name] = np.array([inert(label) for label in classes], dtype=object)[values]
        else:
            columns[name] = dataset.target.decode(values)
    for label, name in enumerate(classes):
        columns[f"p_{name}"] = (
            np.nan if outcomes.probabilities is None else outcomes.probabilities[:, label]
        )
    if outcomes.margins is not None and _margins_matter(outcomes):
        names = ["score"] if outcomes.margins.ndim == 1 else [f"score_{name}" for name in classes]
        columns |= zip(names, outcomes.margins.reshape(len(rows), -1).T, strict=True)
    for name, column in (("group", dataset.group), ("time", dataset.time)):
        if column is not None:
            columns[name] = column.codes[rows]
    if dataset.target.weights is not None:
        columns["weight"] = dataset.target.weights.values[rows]
    columns["about"] = np.full(len(rows), export.reminders.get(model, ""), dtype=object)
    columns["about"][0] = export.about[model]
    return pd.DataFrame(columns)


def predictions_frame(export: Export, for_a_file: bool = False) -> pd.DataFrame:
    parts = [_lines(export, model, for_a_file) for model in export.predictions]
    lines = pd.concat(parts, ignore_index=True)
    last = [name for name in ("group", "time", "weight", "about") if name in lines]
    return lines[[*lines.columns.drop(last), *last]]


def write_predictions(export: Export, file: BinaryIO, compressed: bool) -> None:
    # No name or time in the gzip header, so that the same run gives the same bytes.
    compression = (
        {"method": "gzip", "mtime": 0, "filename": "", "compresslevel": 6} if compressed else None
    )
    predictions_frame(export, for_a_file=True).to_csv(
        file, index=False, lineterminator="\n", compression=compression
    )


def write_changes(items: pd.DataFrame, file: BinaryIO) -> None:
    """The file of --changes, which is opened in a spreadsheet more often than not."""
    safe = items.map(lambda cell: inert(cell) if isinstance(cell, str) else cell)
    header = [inert(name) for name in items.columns]
    safe.to_csv(file, index=False, header=header, lineterminator="\n")
