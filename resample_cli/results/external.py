"""For `score`: a table of predictions made elsewhere becomes a Dataset and its Outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resample_cli.data import labels
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.misreadings import misreading_warnings
from resample_cli.data.roles import Roles
from resample_cli.data.suspects import find_suspects
from resample_cli.data.target import MOST_CLASSES, as_probabilities, task_of_numbers
from resample_cli.errors import InputError
from resample_cli.options.groups import PredictionOptions
from resample_cli.options.names import Name, find
from resample_cli.records import (
    Categories,
    Finding,
    Floats,
    Ints,
    Mask,
    Outcomes,
    Target,
    Task,
    ValueTarget,
)
from resample_cli.records.arrays import at_precision_of
from resample_cli.results.backtest import (
    copied_actual_doubts,
    cutoffs_of,
    history_of,
    late_cutoff_doubts,
    peeking_doubts,
    repeated_forecast_doubts,
)
from resample_cli.results.class_columns import absent_classes, are_probabilities, columns_of_classes
from resample_cli.results.documents import repeated_document
from resample_cli.results.given import ExternalModel, ExternalPredictions
from resample_cli.results.two_truths import revised_truths
from resample_cli.results.unscored import selective_target_doubts
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import counted, folded, listing, quoted


def own_prediction_error(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} is given both as the truth and as a prediction, which always agree.",
        "Name the column that holds the predictions.",
    )


def _truth_column(table: Table, target: Name, options: PredictionOptions) -> str:
    """A file of predictions often lacks the truth, and has a column with a name like its."""
    if (
        folded(target.text) in map(folded, table.names)
        or table.encoding_hint
        or len(table.names) < 2
    ):
        return table.find(target)
    scored = set(map(folded, [*options.preds, *options.probas]))
    others = [name for name in table.names if folded(name) not in scored]
    hint = "If the truth is in another file, add --truth FILE, and --id with the column in both."
    return find(target, others, f"There is no column {{}} in {table.source}.", hint)


class ExternalReader:
    """Reads the truth, and each model's predictions, from the columns that the options name."""

    def __init__(
        self, table: Table, roles: Roles, options: PredictionOptions, earlier: Table | None
    ) -> None:
        """`earlier` is the table of --train-data."""
        assert roles.target is not None
        self.earlier = earlier
        self.table, self.roles, self.options = table, roles, options
        self.warnings: list[Finding] = []
        self.truth = _truth_column(table, roles.target, options)
        self.preds = {typed: table.find(Name(typed, "--pred")) for typed in options.preds}
        self.rows: Ints = np.arange(len(table))

    def read(self, items: Ints | None = None) -> ExternalPredictions:
        """`items` has the item of each row, where an item has several tries."""
        options = self.options
        names = [*options.preds, *options.probas, *options.proba_prefixes]
        if len(set(names)) < len(names):
            raise InputError(
                f"{quoted(max(names, key=names.count))} is given twice.", "Name each model once."
            )
        scored = [
            *self.preds.values(),
            *(self.table.find(Name(n, "--proba")) for n in options.probas),
        ]
        if self.truth in scored:
            raise own_prediction_error(self.truth)
        if not options.probas:
            remedy = "Give the scores of the positive class with --proba, or leave it out."
            options.refuse(("threshold",), "it turns --proba scores into labels", remedy)
        regression = (options.task or self._task()) == "regression"
        target, models = self._regression() if regression else self._classification()
        builder = DatasetBuilder([self.table], replace(self.roles, target=None))
        builder.keep_only(self.rows)
        target = replace(target, weights=builder.weights())
        dataset = replace(builder.build(), target=target)
        if len(self.rows) < len(self.table):
            missing = {self.truth: len(self.table) - len(self.rows), **dataset.missing}
            dataset = replace(dataset, missing=missing)
        if self.earlier is not None:
            history, doubts = history_of(self.earlier, self.table, self.roles, dataset)
            dataset = replace(dataset, history=history)
            self.warnings += doubts
        cutoffs = cutoffs_of(builder, dataset)
        if regression:
            builder.other_numbers |= {
                name: model.outcomes.predicted
                for name, model in zip(self.preds.values(), models, strict=True)
            }
            forecasts = {model.name: model.outcomes.predicted for model in models}
            self.warnings += peeking_doubts(dataset, cutoffs, forecasts)
            self.warnings += copied_actual_doubts(dataset, forecasts)
            if self.earlier is not None:
                self.warnings += revised_truths(dataset, history, forecasts, self.earlier.source)
        models = [replace(m, outcomes=replace(m.outcomes, target=target)) for m in models]
        warnings = [
            *self.warnings,
            *builder.reader.warnings,
            *misreading_warnings(builder, dataset),
            *late_cutoff_doubts(dataset, cutoffs),
            *(repeated_forecast_doubts(dataset, cutoffs) if items is None else ()),
            *selective_target_doubts(self.table, self.truth, self.rows, scored),
        ]
        scored += [self.table.find(Name(name)) for name in (*options.lows, *options.highs)]
        prefixes = tuple(map(folded, options.proba_prefixes))
        scored += [name for name in self.table.names if folded(name).startswith(prefixes)]
        # An item's tries are known to be alike, so they are no sign of another group.
        by_item = dataset
        if items is not None and dataset.group is None:
            by_item = replace(dataset, group=labels.from_values("", items[self.rows]))
        suspects = find_suspects(builder, by_item, [self.truth, *scored])
        return ExternalPredictions(
            dataset,
            models,
            builder.metric_column,
            warnings,
            suspects,
            locate=builder.locate,
            repeated_document=repeated_document(self.table, self.rows, dataset.group),
            cutoffs=next(iter(cutoffs), None),
        )

    def _task(self) -> Task:
        options = self.options
        if options.probas or options.proba_prefixes or self.roles.positive:
            return "classification"
        if columns.content(self.table, self.truth) == "words":
            return "classification"
        if self.roles.prefers_values or options.lows or self.earlier is not None:
            return "regression"
        truth, *predicted = (
            np.unique(values[np.isfinite(values)])
            for values in (
                columns.loose_numbers(self.table, name)
                for name in (self.truth, *self.preds.values())
            )
        )
        every = np.unique(np.concatenate([truth, *predicted]))
        are_labels = (every == np.round(every)).all() and len(every) <= MOST_CLASSES
        if len(truth) <= 2 < len(every) and not are_labels:
            raise InputError(
                "The truth has two values, but the predictions are not labels.",
                "Give scores for the positive class with --proba, or add --task regression.",
                self.table.source,
            )
        return task_of_numbers(every, self.table)

    def _keep(self, has_truth: Mask) -> None:
        if not has_truth.any():
            raise InputError(
                f"The target {quoted(self.truth)} is empty in every row.",
                "Predictions can only be scored against a known truth.",
                self.table.source,
            )
        self.rows = np.flatnonzero(has_truth)

    def _refuse_rows(self, faulty: Mask, problem: str, remedy: str) -> None:
        if faulty.any():
            raise InputError(problem, remedy, self.table.at(self.rows[faulty.argmax()]))

    def _require(self, missing: Mask, column: str) -> None:
        self._refuse_rows(
            missing,
            f"{quoted(column)} has no prediction here ({missing.sum():,} missing in all).",
            "Fill in what the model would answer. Leaving such rows out would flatter it.",
        )

    def _numbers(self, column: str) -> Floats:
        values = columns.read_numbers(self.table, column, may_lack=False)[self.rows]
        self._require(np.isnan(values), column)
        return values

    def _regression(self) -> tuple[Target, list[ExternalModel]]:
        self.options.refuse(("probas", "proba_prefixes"), "the task is a regression")
        if self.roles.positive is not None:
            raise InputError(
                "--positive does not apply: the task is a regression.", "Leave it out."
            )
        truth = columns.read_numbers(self.table, self.truth)
        self._keep(~np.isnan(truth))
        target = ValueTarget(self.truth, truth[self.rows])
        return target, [
            ExternalModel(typed, Outcomes(target, target.values, self._numbers(column), bounds=own))
            for (typed, column), own in zip(self.preds.items(), self._bounds(), strict=True)
        ]

    def _bounds(self) -> Iterator[Floats | None]:
        """Those of each --pred."""
        if not self.options.lows:
            yield from [None] * len(self.preds)
        for low, high in zip(self.options.lows, self.options.highs, strict=True):
            names = self.table.find(Name(low, "--low")), self.table.find(Name(high, "--high"))
            if self.truth in names:
                raise own_prediction_error(self.truth)
            bounds = np.column_stack([self._numbers(name) for name in names])
            self._refuse_rows(
                bounds[:, 0] > bounds[:, 1],
                f"{quoted(names[0])} lies above {quoted(names[1])} here.",
                "Give the lower limit to --low. Where quantiles cross, sort them first.",
            )
            yield bounds

    def _classification(self) -> tuple[Target, list[ExternalModel]]:
        self.options.refuse(("lows", "train_data"), "the task is a classification")
        sources = [(self.table, name) for name in (self.truth, *self.preds.values())]
        labels.check_classes_are_clear(self.table, self.truth)
        joined, spellings = labels.read_labels(sources)
        self.warnings += labels.variant_warnings(self.truth, spellings)
        self._keep(~labels.is_missing(joined)[: len(self.table)])
        lines = np.concatenate([self.rows + part * len(self.table) for part in range(len(sources))])
        joined = labels.keep_rows(joined, lines)
        truth, *predicted = np.split(joined.codes, len(sources))
        for column, codes in zip(self.preds.values(), predicted, strict=True):
            self._require(codes == len(joined.levels), column)
            if not np.isin(codes, truth).any() and len(np.unique(truth)) > 1:
                raise InputError(
                    f"{quoted(column)} and {quoted(self.truth)} have no label in common "
                    f"(they hold {listing(map(quoted, joined.names), 6)}).",
                    "Write the classes the same way in both columns.",
                    self.table.source,
                )
            self._check_shift(column, joined.levels, truth, codes)
        joined = self._with_unseen_class(self._with_scored_classes(joined))
        truth, *predicted = np.split(joined.codes, len(sources))
        classes = replace(labels.as_classes(joined, self.table.source), codes=truth)
        target = labels.declared_target(classes, self.roles.positive, sources[0])
        target = replace(target, has_free_answers=bool(self.preds))
        models = [
            ExternalModel(typed, Outcomes(target, truth, codes))
            for typed, codes in zip(self.preds, predicted, strict=True)
        ]
        models += [
            self._from_scores(typed, target, threshold)
            for typed, threshold in zip(self.options.probas, self._thresholds(), strict=True)
        ]
        models += [self._from_prefix(prefix, target) for prefix in self.options.proba_prefixes]
        return target, models

    def _check_shift(self, column: str, levels: NDArray[Any], truth: Ints, codes: Ints) -> None:
        """Refuse classes that are counted from 0 in one column, and from 1 in the other."""
        if levels.dtype.kind not in "iuf" or np.isin(codes, truth).all():
            return
        true, said = levels[truth], levels[codes]
        for shift, side in ((1, "lower"), (-1, "higher")):
            if np.isin(said + shift, true).all() and np.mean(said + shift == true) > np.mean(
                said == true
            ):
                raise InputError(
                    f"The labels in {quoted(column)} seem to be shifted by one: they run from "
                    f"{said.min():g} to {said.max():g}, one {side} than the truth's.",
                    "Count the classes from the same number in both columns.",
                    self.table.source,
                )

    def _with_scored_classes(self, joined: Categories) -> Categories:
        for prefix in self.options.proba_prefixes:
            absent = absent_classes(self.table, prefix, joined, self.truth)
            joined = labels.joined(joined, absent) if len(absent.levels) else joined
        return joined

    def _with_unseen_class(self, joined: Categories) -> Categories:
        """Thirty right answers of one class are still a result, so a lone class gets a partner."""
        if len(joined.levels) > 1:
            return joined
        (name,) = joined.names
        is_open = self.roles.positive is None and folded(name) not in labels.TRUE | labels.FALSE
        if self.options.probas and is_open:
            raise InputError(
                f"Every row is of the class {quoted(name)}, so it is not known which class the "
                "scores are for.",
                f"Add --positive {quoted(name)}, or --positive {quoted(f'not {name}')}.",
                self.table.source,
            )
        return replace(joined, levels=np.array([name, f"not {name}"]))

    def _thresholds(self) -> list[float]:
        """One for each --proba."""
        given, count = self.options.threshold, len(self.options.probas)
        values = given if isinstance(given, list) else [given]
        if len(values) == count:
            return values
        if len(set(values)) > 1:
            raise InputError(
                f"--threshold was given {len(values)} times, for {counted(count, 'column')} of "
                "scores.",
                "Give one for all, or one for each --proba.",
            )
        return [values[0]] * count

    def _from_scores(self, typed: str, target: Target, threshold: float) -> ExternalModel:
        if len(target.class_names) != 2:
            raise InputError(
                f"--proba gives one class's scores, but there are {len(target.class_names)} "
                f"classes: {listing(target.class_names)}.",
                "Use --proba-prefix, with one column per class.",
            )
        scores = self._numbers(self.table.find(Name(typed, "--proba")))
        clipped = as_probabilities(scores)
        second = target.positive == 1
        predicted = ((scores >= at_precision_of(scores, threshold)) == second).astype(np.intp)
        margins = scores if second else -scores
        probabilities = None
        if clipped is not None:
            probabilities = np.column_stack([1 - clipped, clipped])[:, :: 1 if second else -1]
        outcomes = Outcomes(target, target.values, predicted, probabilities, margins)
        gives_labels = clipped is not None or bool(self.options.given("threshold"))
        return ExternalModel(typed, outcomes, threshold=threshold, gives_labels=gives_labels)

    def _from_prefix(self, prefix: str, target: Target) -> ExternalModel:
        names = columns_of_classes(self.table, prefix, target.class_names)
        probabilities = np.column_stack([self._numbers(name) for name in names])
        self._refuse_rows(
            ~are_probabilities(probabilities),
            f"{listing(map(quoted, names))} are not probabilities that add up to 1.",
            "Divide each row by its sum or, for logits, apply a softmax.",
        )
        predicted, probabilities = probabilities.argmax(axis=1), np.clip(probabilities, 0, 1)
        return ExternalModel(prefix, Outcomes(target, target.values, predicted, probabilities))
