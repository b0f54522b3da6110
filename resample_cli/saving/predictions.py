"""Reading a file that `--predictions` wrote, and matching it to the present data and splits."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import ValidationError

from resample_cli.errors import InputError
from resample_cli.records import (
    PREDICTION_COLUMNS,
    Dataset,
    Feature,
    Finding,
    Floats,
    Ints,
    Outcomes,
    Plan,
    Predictions,
    Target,
    Task,
    tested_lines,
)
from resample_cli.report import CODES, FORMAT, Code, SavedFacts
from resample_cli.saving.older_formats import with_inexact_floats
from resample_cli.tables import files
from resample_cli.text.phrases import cause, counted, folded, listing, quoted

_HEADER = re.compile(rb"(\xef\xbb\xbf)?" + ",".join(PREDICTION_COLUMNS).encode() + rb"[,\r\n]")
_AGAIN = (
    "Save it again with `resample compare` or `cv`, using --predictions and the same data, "
    "--folds, --repeats and --seed. If the data have changed, compare the two specs instead."
)
_TUNE_INSIDE = "Save it with `resample nested` or `compare`, which tune inside each split."
_DOUBTED = (
    "The run that saved these predictions had the doubt {}. Its evidence was on their first line, "
    "which is gone."
)


def is_predictions_path(path: str) -> bool:
    return re.search(r"\.csv(\.(gz|bz2|xz|zip))?$", path, re.IGNORECASE) is not None


def is_predictions_file(content: bytes) -> bool:
    return _HEADER.match(content) is not None


def _unescaped(text: str) -> str:
    """The writer puts an apostrophe before text that a spreadsheet would take for a formula."""
    return text.removeprefix("'")


@dataclass(frozen=True, eq=False)
class SavedPredictions:
    name: str
    source: str
    lines: pd.DataFrame

    @property
    def class_names(self) -> list[str]:
        return [name[2:] for name in self.lines.columns if name.startswith("p_")]

    @property
    def task(self) -> Task:
        return "classification" if self.class_names else "regression"

    @property
    def gives_probabilities(self) -> bool:
        return self._columns("p_") is not None

    @property
    def gives_ranking(self) -> bool:
        return self.gives_probabilities or self._margins() is not None

    @property
    def folds(self) -> int:
        """The splits for each time that a row was tested."""
        lines = self.lines
        return round(lines["split"].nunique() * lines["row"].nunique() / len(lines))

    @cached_property
    def facts(self) -> SavedFacts:
        cell = (
            max(self.lines["about"].unique(), key=len, default="") if "about" in self.lines else ""
        )
        try:
            facts = SavedFacts.model_validate_json(cell) if cell else SavedFacts()
        except ValidationError as error:
            raise self._damaged("its `about` cell cannot be read") from error
        if len(facts.places) not in (0, len(self.class_names)):
            raise self._damaged("its order of classes is not of these classes")
        if facts.format > FORMAT:
            raise InputError("A newer resample wrote this file.", "Upgrade resample.", self.source)
        return facts

    @property
    def doubts(self) -> list[Finding]:
        """Those of the run that saved it. A code that this version does not know is left out."""
        said = [(one.code, one.message, one.column) for one in self.facts.doubts]
        said += ((code, _DOUBTED.format(quoted(code)), None) for code in self.facts.doubted)
        if self.facts.self_selected:
            said.append((str(Code.LEAKAGE), f"{self._why_flattered} {_TUNE_INSIDE}", None))
        return [
            Finding(CODES[code], message, column=column, models=[self.name])
            for code, message, column in said
            if code in CODES
        ]

    @property
    def _why_flattered(self) -> str:
        return f"{quoted(self.name)} was chosen on these very predictions, which flatters it."

    def texts(self, column: str) -> list[str]:
        return [_unescaped(text) for text in self.lines[column].tolist()]

    def numbers(self, column: str) -> Floats:
        try:
            return np.array([float(cell or "nan") for cell in self.lines[column].tolist()])
        except ValueError as error:
            raise self._damaged(f"the column {quoted(column)} is not all numbers") from error

    def whole_numbers(self, column: str) -> Ints:
        values = self.numbers(column)
        if not (np.abs(values) < 2**53).all() or (values != np.round(values)).any():
            raise self._damaged(f"the column {quoted(column)} is not all whole numbers")
        return values.astype(np.intp)

    def _damaged(self, reason: str) -> InputError:
        return InputError(f"The predictions file is damaged: {reason}.", _AGAIN, self.source)

    def _columns(self, prefix: str) -> Floats | None:
        names = [prefix + name for name in self.class_names]
        if not names or not set(names) <= set(self.lines) or (self.lines[names[0]] == "").all():
            return None
        return self._complete(np.column_stack([self.numbers(name) for name in names]))

    def _margins(self) -> Floats | None:
        if "score" in self.lines and (self.lines["score"] != "").any():
            return self._complete(self.numbers("score"))
        return self._columns("score_")

    def _complete(self, values: Floats) -> Floats:
        if np.isnan(values).any():
            raise self._damaged("some of its numbers are missing")
        return values

    def codes(self, column: str, class_names: Sequence[str]) -> Ints:
        codes = np.asarray(pd.Index(class_names).get_indexer(pd.Index(self.texts(column))))
        if codes.min() < 0:
            raise self._damaged("it has a label without a p_ column")
        return codes

    def outcomes(self, target: Target) -> Outcomes:
        if target.task == "regression":
            true, said = (self._complete(self.numbers(c)) for c in ("truth", "prediction"))
            return Outcomes(target, true, said)
        truth, predicted = (self.codes(c, target.class_names) for c in ("truth", "prediction"))
        probabilities, margins = self._columns("p_"), self._margins()
        if probabilities is not None and np.abs(probabilities - 0.5).max() > 0.5 + 1e-6:
            raise self._damaged("its probabilities do not lie between 0 and 1")
        return Outcomes(
            target, truth, predicted, probabilities, margins, self.facts.single_precision
        )

    def align(self, dataset: Dataset, plan: Plan) -> Predictions:
        """The saved predictions, once they are known to be of these rows, targets and splits."""
        try:
            return self._align(dataset, plan)
        except InputError as error:
            try:
                found = self._align(with_inexact_floats(dataset), plan)
            except InputError:
                raise error from None
        truth = dataset.target.values[found.rows]
        return replace(found, outcomes=replace(found.outcomes, target=dataset.target, truth=truth))

    def _align(self, dataset: Dataset, plan: Plan) -> Predictions:
        target = dataset.target
        if self.class_names != list(target.class_names):
            then, now = (
                f"the classes {listing(names)}" if names else "a numeric target"
                for names in (self.class_names, target.class_names)
            )
            raise self._differs("targets", f"the file has {then}, and the data have {now}")
        if self.facts.self_selected:
            raise InputError(self._why_flattered, _TUNE_INSIDE, self.source)
        splits, rows = self.whole_numbers("split"), self.whole_numbers("row")
        expected, expected_splits = tested_lines(plan.splits)
        outcomes = self.outcomes(target)
        self._check_targets(dataset, rows, outcomes)
        if splits.max() == 0 and len(plan.splits) > 1:
            raise InputError(
                f"The file holds one test set, and this run has {plan.description}.",
                "Give this run the --test-size or --test-data that the file was saved with. To "
                "compare it with another such file, use `resample score`.",
                self.source,
            )
        if splits.max() + 1 != len(plan.splits):
            then, now = (
                counted(splits.max() + 1, "split"),
                f"{len(plan.splits)} ({plan.description})",
            )
            raise self._differs("splits", f"the file has {then}, and this run has {now}")
        if len(rows) != len(expected):
            saved, present = len(np.unique(rows)), len(np.unique(expected))
            what = "splits" if saved == present else "rows"
            sizes = f"the file tests {saved:,} rows, and this run {present:,}"
            if saved == present:
                sizes = f"the file has {len(rows):,} predictions, and this run {len(expected):,}"
            raise self._differs(what, sizes)
        order = np.empty(len(rows), dtype=np.intp)
        order[np.lexsort((expected, expected_splits))] = np.lexsort((rows, splits))
        moved = (rows[order] != dataset.file_rows[expected]) | (splits[order] != expected_splits)
        if moved.any():
            split = expected_splits[moved.argmax()]
            reason = f"split {split} tests other rows, as another seed or other groups would"
            raise self._differs("splits", reason)
        self._check_training(dataset, plan)
        return Predictions(outcomes.take(order), expected, expected_splits)

    def _check_training(self, dataset: Dataset, plan: Plan) -> None:
        """What the model was trained on, which the tested rows do not show."""
        facts, weights = self.facts, dataset.target.weights
        if facts.weights != (weights and weights.digest):
            then, now = ("weights" if one else "no weights" for one in (facts.weights, weights))
            detail = "they have changed" if then == now else f"the file has {then}, this run {now}"
            raise self._differs("weights", detail)
        if facts.targets is None:
            return
        if facts.limits != plan.limits:
            then, now = (text or "no gap or window" for text in (facts.limits, plan.limits))
            raise self._differs("splits", f"the file was trained with {then}, this run with {now}")
        if facts.targets != dataset.target_digest:
            raise self._differs("targets", "training rows were edited, added or removed")
        # A column is found whatever the case of its name.
        saved_names = {name for digests in facts.features.values() for name in digests}
        by_folded = {folded(name): name for name in dataset.features if name not in saved_names}
        changed = [
            quoted(name)
            for kind, digests in facts.features.items()
            for name, saved in digests.items()
            if dataset.column_digest(Feature(by_folded.get(folded(name), name), kind))
            not in (saved, None)
        ]
        if changed:
            raise self._differs("rows", f"the values of {listing(changed, 4)} have changed")

    def _check_targets(self, dataset: Dataset, rows: Ints, outcomes: Outcomes) -> None:
        first = dataset.first_file_rows if dataset.test_file_rows else 0
        positions = pd.Index(dataset.file_rows[first:]).get_indexer(pd.Index(rows))
        if positions.min() < 0:
            absent = rows[positions.argmin()]
            raise self._differs("rows", f"the file has row {absent}, and the data do not")
        changed = dataset.target.values[first + positions] != outcomes.truth
        if changed.any():
            line = int(changed.argmax())
            then, now = dataset.target.decode(
                np.array([outcomes.truth[line], dataset.target.values[first + positions[line]]])
            )
            raise self._differs(
                "targets",
                f"row {rows[line]} was {quoted(then)} and is now {quoted(now)} "
                f"({counted(len(np.unique(rows[changed])), 'row')} in all), so rows were edited, "
                "added, removed or reordered",
            )

    def _differs(self, what: str, detail: str) -> InputError:
        return InputError(
            f"The saved {what} are not those of this run: {detail}.", _AGAIN, self.source
        )


def read_saved(path: str, content: bytes | None = None) -> list[SavedPredictions]:
    source = files.source_name(path)
    content = files.read_file(path).content if content is None else content
    if not is_predictions_file(content):
        raise InputError(
            f"This is not a file from --predictions, which begins {','.join(PREDICTION_COLUMNS)}.",
            "The data file comes first on the command line, then the specs.",
            source,
        )
    try:
        lines = pd.read_csv(io.BytesIO(content), dtype=object, na_filter=False, index_col=False)
    except ValueError as error:
        raise InputError(f"The file is damaged: {cause(error)}", _AGAIN, source) from error
    if lines.empty:
        raise InputError("The file holds no predictions.", _AGAIN, source)
    models = lines.groupby("model", sort=False)
    return [SavedPredictions(_unescaped(str(name)), source, part) for name, part in models]
