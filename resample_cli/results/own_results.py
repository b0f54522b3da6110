"""For `rank`: resample's own JSON results, one for each data set, as a table of scores."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from resample_cli.errors import InputError
from resample_cli.gates.syntax import flagged_rules
from resample_cli.options.arguments import paths_in
from resample_cli.options.names import Name, find
from resample_cli.options.parsing import Options
from resample_cli.records import Finding, Rule
from resample_cli.report import CODES, Code, ReportData
from resample_cli.results.score_columns import LABELS, Scores
from resample_cli.tables import files
from resample_cli.tables.loaded import Loaded
from resample_cli.tables.reading import from_frame
from resample_cli.text.phrases import listing, quoted

# These doubts are about a run's rules or its intervals, and `rank` has its own of both.
_OF_RULES = (
    Code.NO_BETTER_THAN_CONSTANT, Code.UNBALANCED_ACCURACY, Code.DOMINATED_LOSS, Code.FEW_GROUPS,
    Code.FEW_PERIODS,
)  # fmt: skip


def read_own_results(arguments: Sequence[Any], options: Options) -> Scores | None:
    """None unless every argument is such a file. --value names the metric."""
    paths = paths_in(arguments)
    if len(paths) < len(arguments) or not all(path.lower().endswith(".json") for path in paths):
        return None
    try:
        reports = [ReportData.model_validate_json(files.read_file(path).content) for path in paths]
    except ValidationError:
        return None
    unused = [*options.file.names(), "id", "try_column", "model_column", "drop", "lower_is_better"]
    options.refuse(unused, "resample's own results describe themselves")
    digests = [report.data and report.data.digest for report in reports]
    if options.score_table.rows == "folds" or len(set(digests)) < max(len(reports), 2):
        raise InputError(
            "resample's own results are ranked over data sets, and each must be of other data.",
            "Give one file for each data set. On one data set, use `resample compare`.",
        )
    first, problem = reports[0], f"There is no metric {{}} with a direction in {paths[0]}."
    asked = next(iter([*options.items.value, *first.higher_is_better, ""]))
    metric = find(Name(asked, "--value"), first.higher_is_better, problem)
    for report, path in zip(reports, paths, strict=True):
        if report.higher_is_better.get(metric) not in (None, first.higher_is_better[metric]):
            raise InputError(
                f"Its {metric} is better the other way than in {paths[0]}.",
                "Rank results of one measure.",
                path,
            )
    models = list(dict.fromkeys(name for report in reports for name in report.models))
    if len(models) < 2:
        raise InputError("There is nothing to compare.", "Each result needs two or more models.")
    scores = {
        model: np.array(
            [_estimate(*own, model, metric) for own in zip(reports, paths, strict=True)]
        )
        for model in models
    }
    for report, path in zip(reports, paths, strict=True):
        _check_not_chosen(report, path, flagged_rules(options.gates))
    table = from_frame(Loaded(pd.DataFrame({"file": paths})), listing(paths, 4), options.file)
    doubts = [one for own in zip(reports, paths, strict=True) for one in _doubts(*own, metric)]
    sign = 1 if first.higher_is_better[metric] else -1
    return Scores(table, scores, {"file": LABELS}, sign, metric, findings=doubts)


def _check_not_chosen(report: ReportData, path: str, rules: Sequence[Rule]) -> None:
    """The run itself would have refused a rule on such a score."""
    named = {term.model for rule in rules for term in rule.terms}
    for one in (one for one in report.warnings if one.code == str(Code.SELECTION_BIAS)):
        # A rule without a name is on every model, and an older result names none.
        if named and (None in named or not one.models or named & set(one.models)):
            raise InputError(one.message, "A rule needs the results of `resample nested`.", path)


def _doubts(report: ReportData, path: str, metric: str) -> Iterator[Finding]:
    """A score is no more to be trusted here than in the run that made it."""
    for one in report.warnings:
        is_of_scores = one.code in CODES and CODES[one.code] not in _OF_RULES
        matters = one.level == "doubt" or one.code == str(Code.SELECTION_BIAS)
        if matters and is_of_scores and metric in (one.metrics or [metric]):
            message = f"In {path}: {one.message}"
            yield Finding(CODES[one.code], message, column=one.column, models=one.models)


def _estimate(report: ReportData, path: str, model: str, metric: str) -> float:
    score = report.models[model].metrics.get(metric) if model in report.models else None
    if score is None or score.estimate is None:
        raise InputError(
            f"This result has no {metric} of {quoted(model)}.",
            "Every model needs a score on every data set.",
            path,
        )
    return score.estimate
