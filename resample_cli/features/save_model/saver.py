"""--save-model: the chosen model, fitted as it was tested or else on all rows, as a file."""

import copy
import io
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from resample_cli.engine.cache.watch import Watch
from resample_cli.engine.gather import ModelRun
from resample_cli.engine.inner_search import search_inside
from resample_cli.engine.model import Model
from resample_cli.errors import USER_FAILURES, InputError, ModelError, ResampleError
from resample_cli.estimators.introspection import reads_cells
from resample_cli.extras import extra
from resample_cli.features.save_model.checks import (
    differences,
    refit_doubts,
    serving_doubts,
)
from resample_cli.features.save_model.pipeline import fit_pipeline, with_threshold
from resample_cli.features.save_model.preprocessing import GAPS, marked_columns, pandas_frame
from resample_cli.records import Candidate, Finding, Ints, Predictions
from resample_cli.report import Code, ModelFile
from resample_cli.saving.provenance import Provenance, sketch_of_groups
from resample_cli.steps.fit import Fits, FittedStudy, Fitter
from resample_cli.steps.part import SavedFile
from resample_cli.steps.schedule import MAIN, Schedule
from resample_cli.steps.study import Study
from resample_cli.text.phrases import cause, listing, quoted

# A model that is fitted again is checked on about so many rows.
FEWEST_CHECKED_ROWS, CHECKED_ROWS = 100, 2_000


def check_serialisable(model: Model, path: str) -> None:
    _serialised(model.candidates[0].estimator.build(), model.name, path)


def save(
    fitted: FittedStudy, final: Fits, choices: Sequence[str], undecided: Collection[str]
) -> SavedFile:
    """Save the first choice, unless its gates were only tolerated and another's passed."""
    path = str(fitted.study.options.output.save_model)
    if not choices:
        raise InputError(
            "--save-model has nothing to save: the best model is not fitted here, and no other "
            "model is as good.",
            "Leave it out, or add a rule that such a run fails.",
        )
    run = fitted.fits.runs[min(choices, key=lambda name: name in undecided)]
    name = run.model.name
    try:
        with warnings.catch_warnings(action="ignore"):
            model, rows, reasons, found = _model_of(fitted, final, run)
    except ResampleError:
        raise
    except USER_FAILURES as error:
        raise ModelError(
            f"{quoted(name)} could not be fitted for --save-model: {cause(error)}",
            is_in_code=True,
        ) from error
    note = f"Loading it needs resample, since {listing(reasons)}." if reasons else None
    facts = ModelFile(file=path, model=name, rows=rows, note=note)
    return SavedFile(_serialised(model, name, path), facts, found)


def _model_of(
    fitted: FittedStudy, final: Fits, run: ModelRun
) -> tuple[Any, int, list[str], list[Finding]]:
    """The object to save, its training rows, why it needs resample, and any warning."""
    fitter, study, schedule, model = fitted.fitter, fitted.study, fitted.schedule, run.model
    target = study.dataset.target
    positive = target.positive_name
    if not model.can_refit:
        trained = with_threshold(model.trained_object(), model.threshold, target.positive_label)
        if (known := Provenance.of_model(model.trained_object())) is not None:
            trained = copy.copy(trained)
            known._replace(positive=positive).attach_to(trained)
        return trained, 0, [], _lost_marks(study, model)
    plan = schedule.plans[MAIN]
    if schedule.final is not None and model.name in final.runs:
        run, plan = final.runs[model.name], schedule.final
    tested = run.plans[MAIN] if plan.kind == "test-set" else None
    train = plan.splits[0].train()
    if tested is None:
        train = study.planner.rows_to_ship(study.planner.all_rows, plan)
    choice = _choice_on(train, fitter, run) if tested is None else tested.results[0].choice
    candidate = run.model.candidates[choice]
    assert study.builder is not None
    with (fit := Watch()).watching():
        pipeline, reasons = fit_pipeline(fitter.job([]), study.builder, candidate, train)
    _provenance_of(study, schedule, model, candidate, train).attach_to(pipeline)
    lines = run.plans[MAIN].predictions
    if tested is None:
        lines = _last_tested(lines, train, study.dataset.time is not None)
    rows = lines.rows if len(lines.rows) else train[:CHECKED_ROWS]
    frame = pandas_frame(study.builder, candidate.features).iloc[rows]
    if reads_cells(pipeline):
        names = [feature.name for feature in candidate.features]
        frame = study.builder.cells_frame(names).iloc[rows]
    found = []
    if not model.is_constant:
        found += serving_doubts(model.name, pipeline, frame, target, fit.written)
    if tested is not None:
        found += differences(model.name, pipeline, frame, lines)
    # The scores of a ranker are no estimates of the target, and so have no errors.
    elif len(lines.rows) and not model.only_ranks:
        found += refit_doubts(model.name, pipeline, frame, lines, study, fitted.board)
    return pipeline, len(train), reasons, found


def _lost_marks(study: Study, model: Model) -> list[Finding]:
    """A model that came trained is saved as it is, so its file would not do what --na did."""
    assert study.builder is not None
    marked = marked_columns(study.builder, model.candidates[0].features)
    trained = model.trained_object()
    if not marked or reads_cells(trained) or GAPS in getattr(trained, "named_steps", ()):
        return []
    message = (
        f"{quoted(model.name)} was tested with the gaps of --na in "
        f"{listing(map(quoted, marked), 3)}, but its file would get those cells as they are."
    )
    remedy = "Test it on the cells that it will be given."
    return [Finding(Code.MODEL_DIFFERS, message, remedy=remedy, models=[model.name])]


def _last_tested(predictions: Predictions, train: Ints, has_time: bool) -> Predictions:
    """The last lines of those rows. In time order, only the last split is like today."""
    is_late = predictions.splits == predictions.splits[-1]
    is_late[-(FEWEST_CHECKED_ROWS if has_time else min(CHECKED_ROWS, len(train))) :] = True
    lines = predictions.take(is_late & np.isin(predictions.rows, train))
    return lines.take(slice(-CHECKED_ROWS, None))


def _provenance_of(
    study: Study, schedule: Schedule, model: Model, candidate: Candidate, train: Ints
) -> Provenance:
    """What a saved model remembers of its training."""
    dataset, builder = study.dataset, study.builder
    assert builder is not None

    def trained(name: str) -> pd.Series:
        return pd.Series(pd.concat(builder.raw_parts(name)).iloc[train])

    used = [feature.name for feature in candidate.features if feature.name in model.columns]
    known = Provenance.of_training(list(map(trained, used)), dataset.target.positive_name)
    if (time := dataset.time) is not None:
        # In time order, a group's past is meant to predict its future.
        last = time.levels[time.codes[train].max()].item()
        is_comparable = not builder.table.declared_order(time.name)
        return known._replace(latest={time.name: last} if is_comparable else {})
    # A later file may have one row for each subject, and so cannot raise this doubt again.
    doubts = study.acceptance.open(schedule.warnings, "doubt")
    groups = [one.column for one in doubts if one.code is Code.POSSIBLE_GROUP and one.column]
    if dataset.group is not None:
        groups.append(dataset.group.name)
    return known._replace(groups={name: sketch_of_groups(trained(name)) for name in groups})


def _choice_on(rows: Ints, fitter: Fitter, run: ModelRun) -> int:
    """The candidate that the model's search chooses on all rows."""
    if not run.model.searched:
        return 0
    result = run.chosen_on_all or search_inside(fitter.job([run.model]), rows, [0])[0]
    if result.failure is not None:
        raise ValueError(result.failure.message)
    return result.choice


def _serialised(model: Any, name: str, path: str) -> bytes:
    is_skops = Path(path).suffix.lower() == ".skops"
    library = extra("skops.io", "skops", path) if is_skops else joblib
    content = io.BytesIO()
    try:
        library.dump(model, content)
    except USER_FAILURES as error:
        raise InputError(
            f"{quoted(name)} cannot be saved: {cause(error)}",
            "A file refers to code by its name, so define each function with `def`, at the top "
            "level of a module.",
            path,
        ) from error
    return content.getvalue()
