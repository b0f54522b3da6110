"""What --predictions saves: the predictions, and the facts that tie them to their data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from resample_cli.engine.model import Model
from resample_cli.inference.scoreboard import Scoreboard
from resample_cli.records import Dataset, Export, Finding, Outcomes
from resample_cli.records.finding import distinct
from resample_cli.report import FORMAT, SavedFacts
from resample_cli.steps.schedule import Schedule
from resample_cli.steps.study import Study

# Keeps the `about` cell within what other programs' CSV readers accept.
FINGERPRINTED_FEATURES, CARRIED_DOUBTS = 500, 20


def export_of(
    study: Study, schedule: Schedule, board: Scoreboard, findings: Sequence[Finding]
) -> Export | None:
    if study.options.output.predictions is None and not study.options.output.is_for_python:
        return None
    predictions = {name: held_out.predictions for name, held_out in board.held_outs.items()}
    doubts = [
        one for one in study.acceptance.open(distinct(findings), "doubt") if one.rules is None
    ]
    about, reminders = {}, {}
    for model in study.models:
        if model.name in predictions:
            facts = _facts(model, predictions[model.name].outcomes, study.dataset, schedule)
            own = [one for one in doubts if model.name in (one.models or [model.name])]
            notices = [replace(one, models=()).notice() for one in own[:CARRIED_DOUBTS]]
            facts = facts.model_copy(update={"doubts": notices})
            about[model.name] = facts.model_dump_json(exclude_defaults=True)
            if codes := list(dict.fromkeys(one.code for one in notices)):
                reminder = SavedFacts(doubted=codes)
                reminders[model.name] = reminder.model_dump_json(exclude_defaults=True)
    return Export(study.dataset, predictions, about, reminders)


def _facts(model: Model, outcomes: Outcomes, dataset: Dataset, schedule: Schedule) -> SavedFacts:
    if model.saved_facts is not None:
        return model.saved_facts
    target = dataset.target
    features: dict[Any, dict[str, str]] = {}
    for feature in model.candidates[0].features[:FINGERPRINTED_FEATURES]:
        features.setdefault(feature.kind, {})[feature.name] = str(dataset.column_digest(feature))
    return SavedFacts(
        format=FORMAT,
        positive=target.positive_name,
        places=target.classes.places if target.classes else (),
        constant=model.is_constant,
        self_selected=model.searched and not schedule.tunes_inside,
        single_precision=outcomes.single_precision,
        params=dict(model.fixed_params),
        limits=schedule.design.plan.limits,
        targets=dataset.target_digest,
        weights=target.weights and target.weights.digest,
        features=features,
    )
