"""For `score`: results that were matched by item become one test set."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from resample_cli import limits
from resample_cli.data import labels
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.labels import all_numbers
from resample_cli.data.missing_codes import missing_code_warnings
from resample_cli.data.roles import Roles
from resample_cli.data.suspects import find_suspects
from resample_cli.data.target import MOST_CLASSES
from resample_cli.errors import InputError
from resample_cli.metrics.items import MEAN, Value
from resample_cli.options.groups import PredictionOptions
from resample_cli.options.names import Name
from resample_cli.records import Dataset, Finding, Floats, Ints, Outcomes, Target, Weights
from resample_cli.results.backtest import cutoffs_of
from resample_cli.results.column_names import ANSWER, as_if_alone
from resample_cli.results.damaged_marks import (
    Trace,
    free_call_doubts,
    mark_doubts,
    retry_doubts,
    right_failures,
    ungraded_doubts,
)
from resample_cli.results.external import ExternalReader, own_prediction_error
from resample_cli.results.given import ExternalModel, ExternalPredictions, RuleCheck
from resample_cli.results.items import Results, stem, values_of
from resample_cli.results.joined import Joined
from resample_cli.results.marking import one_response_doubts
from resample_cli.results.reruns import rerun_doubts
from resample_cli.results.shown_answers import shown_answer_doubts
from resample_cli.results.tries import (
    best_so_far,
    reducer_doubts,
    replay_doubts,
    running_mean_doubts,
    unequal_tries,
    unlike_runs,
)
from resample_cli.results.two_truths import changed_truths
from resample_cli.results.unlike_files import unlike_judges
from resample_cli.results.unscored import unrun_item_doubts
from resample_cli.tables import columns
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import folded, quoted


def scores_per_item(
    joined: Joined, values: Sequence[Value], roles: Roles, are_models: bool
) -> ExternalPredictions:
    """Each model's mean over its tries at each item.

    The values are metrics, unless `are_models` says that each is the column of one model.
    """
    items, marks, findings = joined.items, {}, list[Finding]()
    means: dict[str, Floats] = {}
    graded: set[str] = set()
    traces: dict[str, Callable[[], Trace]] = {}
    rule_checks: list[RuleCheck] = []
    apart: list[Results] = []
    for number, whole in enumerate(joined.results, joined.start):
        tries = items.tries(number)
        for own in [[value] for value in values] if are_models else [values]:
            results = whole
            if are_models and len(values) > 1:
                results = replace(whole, table=as_if_alone(whole.table, own[0].column))
                apart.append(results)
            name = results.name or (own[0].column if len(own) == 1 else stem(results.table.source))
            read = [values_of(results.table, Name(results.column(one.column))) for one in own]
            tried = zip(own, read, strict=True)
            graded.update(one.column for one, each in tried if not np.isin(each, (0, 1)).all())
            marks[name] = np.column_stack([*(items.means(number, one) for one in read), tries])
            others = [value.column for value in values if value not in own]
            traces[name] = cache(partial(Trace.of, results.table, items, number, others))
            names = [name] if len(own) == 1 else [f"{name}.{one.column}" for one in own]
            found = dict(zip(names, marks[name].T, strict=False))
            means |= found
            findings += missing_code_warnings(dict(zip(names, read, strict=True)), results.table.at)
            findings += unequal_tries(name, tries, marks[name][:, 0])
            findings += unlike_runs(name, items.codes[number], read[0])
            better_high = read[0] * (own[0].sign or 1)
            findings += best_so_far(name, items.codes[number], better_high)
            findings += running_mean_doubts(name, read[0])
            findings += retry_doubts(name, better_high, results.table)
            findings += rerun_doubts(name, items, number, better_high)
            findings += shown_answer_doubts(name, results.table)
            findings += ungraded_doubts(name, results, own)
            for value, each in zip(own, read, strict=True):
                findings += free_call_doubts(name, results.table, value, each)
            findings += unrun_item_doubts(name, results)
            of_means = {MEAN if len(own) == 1 else one.column: one.column for one in own}
            rule_checks.append(partial(reducer_doubts, name, results, of_means))
            rule_checks.append(partial(replay_doubts, name, items.codes[number], results.table))
            rule_checks.append(partial(one_response_doubts, name, results.table))
    findings += unlike_judges([one.table for one in apart])
    scored = [joined.results[0].column(value.column) for value in values]
    table = joined.table_of(np.arange(len(items.ids)), {}, scored)
    builder = DatasetBuilder([table], roles)
    target = Target(weights=builder.weights())
    unknown = np.full(len(items.ids), np.nan)
    dataset = joined.summarised(replace(builder.build(), target=target, numeric=means))
    models = [
        ExternalModel(name, Outcomes(target, unknown, own[:, 0], marks=own))
        for name, own in marks.items()
    ]
    warnings = [*builder.reader.warnings, *findings]
    metrics = [value._replace(is_binary=value.column not in graded) for value in values]
    if are_models:
        metrics = [values[0]._replace(is_binary=not graded)]
    # A model's answer goes with its mark, and is no subject that the items belong to.
    scored += filter(ANSWER.fullmatch, table.names)
    scored += (name for name in table.names if _holds_topics(table, name))
    return ExternalPredictions(
        dataset,
        models,
        builder.metric_column,
        warnings,
        find_suspects(builder, replace(dataset, numeric={}), scored),
        metrics,
        np.arange(len(dataset)),
        joined.id_frame,
        rule_checks=[partial(mark_doubts, marks, traces, metrics), *rule_checks],
        cutoffs=next(iter(cutoffs_of(builder, dataset)), None),
    )


def _holds_topics(table: Table, name: str) -> bool:
    """In a benchmark, a `subject` such as "anatomy" is a topic, and no person."""
    return folded(name) == "subject" and not re.search(r"\d", "".join(table.cells(name).texts))


def predictions_per_item(
    joined: Joined, roles: Roles, options: PredictionOptions, earlier: Table | None
) -> ExternalPredictions:
    """Put every model's predictions beside the truth. Tries share their item's weight."""
    assert roles.target is not None
    typed_names = set(map(folded, [*options.preds, *options.probas]))
    # A file of truths may well have the name that the files of predictions have for theirs.
    if joined.start == 0 and folded(roles.target.text) in typed_names:
        raise own_prediction_error(roles.target.text)
    lines, rows = _lines(joined)
    more: dict[str, Any] = {}
    flagged: dict[str, list[str]] = {"preds": [], "probas": [], "proba_prefixes": []}
    count, names = sum(len(getattr(options, option)) for option in flagged), {}
    tries: dict[str, Ints] = {}
    sources: dict[str, tuple[Table, Ints]] = {}
    are_values = options.task == "regression" or roles.prefers_values
    as_text = not are_values and _has_words(joined, roles.target, options.preds)
    for number, (results, own) in enumerate(zip(joined.results, rows, strict=True), joined.start):
        for option, given in flagged.items():
            for typed in getattr(options, option):
                label = (
                    f"{typed} of {results.name}"
                    if option != "proba_prefixes"
                    else f"({results.name}) {typed}"
                )
                label = label if results.name else f"({typed})"
                names[label] = joined.name(results, typed, count)
                tries[names[label]] = joined.items.tries(number)
                sources[names[label]] = results.table, own
                given.append(label)
                for suffix, values in _columns(results.table, option, typed, as_text).items():
                    more[label + suffix] = values[own]
    for option in ("lows", "highs"):
        flagged[option] = []
        for results, own in zip(joined.results, rows, strict=True):
            for typed in getattr(options, option):
                flagged[option].append(f"{typed} of {results.name}")
                more[flagged[option][-1]] = values_of(results.table, Name(typed))[own]
    threshold = options.threshold
    if isinstance(threshold, list) and len(threshold) == len(options.probas):
        threshold = threshold * len(joined.results)
    scored = [name for one in joined.results for name in output_columns(one.table, options)]
    table = joined.table_of(lines, more, scored)
    reader = ExternalReader(
        table, roles, options.with_defaults({**flagged, "threshold": threshold}), earlier
    )
    has_tries = len(lines) > len(joined.items.ids)
    found = reader.read(lines if has_tries else None)
    dataset = joined.summarised(found.dataset)
    if has_tries:
        dataset = _by_item(dataset, lines[reader.rows], " and ".join(joined.ids))
    models = [
        replace(one, name=names[one.name], outcomes=replace(one.outcomes, target=dataset.target))
        for one in found.models
    ]
    warnings, items = [_under(names, one) for one in found.warnings], lines[reader.rows]
    sizes = np.bincount(items)
    kept = np.flatnonzero(sizes)
    for model in models:
        marks = np.bincount(items, model.outcomes.errors)[kept] / sizes[kept]
        warnings += unequal_tries(model.name, tries[model.name][kept], marks)
        source, own = sources[model.name]
        warnings += right_failures(model.name, model.outcomes.errors, source, own[reader.rows])
        brings_truth = reader.truth in source.names and folded(reader.truth) not in typed_names
        if joined.start and brings_truth and model.outcomes.class_count:
            truths = [
                (table.take(reader.rows), reader.truth),
                (source.take(own[reader.rows]), reader.truth),
            ]
            warnings += changed_truths(model.name, model.outcomes.errors, truths)
    found = replace(found, items=items, id_frame=joined.id_frame)
    return replace(found, dataset=dataset, models=models, warnings=warnings)


def _under(names: Mapping[str, str], finding: Finding) -> Finding:
    """The reader knew each model only by the label of its column in the joined table."""
    message = finding.message
    for label, name in names.items():
        message = message.replace(quoted(label), quoted(name))
    return replace(finding.renamed(names), message=message)


def output_columns(table: Table, options: PredictionOptions) -> list[str]:
    """Those that the flags name as a model's predictions."""
    names = set(map(folded, [*options.preds, *options.probas, *options.lows, *options.highs]))
    prefixes = tuple(map(folded, options.proba_prefixes))
    return [one for one in table.names if folded(one) in names or folded(one).startswith(prefixes)]


def _lines(joined: Joined) -> tuple[Ints, list[Ints]]:
    """The item of each line, and each model's row for it.

    Where models tried an item 2 and 3 times, it gets 6 lines, so that every try counts equally.
    """
    numbers = range(joined.start, joined.start + len(joined.results))
    tries = np.array([joined.items.tries(number) for number in numbers])
    counts = np.lcm.reduce(tries, axis=0)
    if counts.min() < 1 or counts.sum(dtype=float) * len(tries) > limits.PREDICTIONS:
        raise InputError(
            "The models' numbers of tries differ too much to be lined up.",
            "Score each try yourself, and give that column with --value.",
        )
    lines = np.repeat(np.arange(len(counts)), counts)
    within = np.arange(len(lines)) - (np.cumsum(counts) - counts)[lines]
    rows = []
    for number, own in zip(numbers, tries, strict=True):
        order = np.argsort(joined.items.codes[number], kind="stable")
        rows.append(order[(np.cumsum(own) - own)[lines] + within % own[lines]])
    return lines, rows


def _has_words(joined: Joined, target: Name, preds: Sequence[str]) -> bool:
    """Whether the labels are texts, of which one model's may all happen to be numbers."""
    if not preds or folded(target.text) not in map(folded, joined.base.names):
        return False
    truth = joined.base.find(target)
    said = [(one.table, one.table.find(Name(p, "--pred"))) for one in joined.results for p in preds]
    if any(columns.content(*source) == "words" for source in [(joined.base, truth), *said]):
        return True
    # Among many values, a stray word is a fault, which the reading of numbers names.
    has_strays = not all(all_numbers(*source) for source in said)
    return has_strays and joined.base.frame[truth].nunique() <= MOST_CLASSES


def _columns(table: Table, option: str, typed: str, as_text: bool) -> dict[str, Any]:
    """The columns that one flag names, by what follows `typed` in their names.

    They are read here, so that a fault is named with its own file and line.
    """
    if option == "proba_prefixes":
        own = [name for name in table.names if folded(name).startswith(folded(typed))]
        return {name[len(typed) :]: values_of(table, Name(name)) for name in own}
    name = table.find(Name(typed, "--pred" if option == "preds" else "--proba"))
    if option == "probas" or (columns.content(table, name) == "numbers" and not as_text):
        values = values_of(table, Name(name))
        # As floats, long codes would run together.
        return {"": table.frame[name].to_numpy() if table.kinds[name] in "iu" else values}
    cells = table.cells(name, as_written=True)
    if (cells.codes < 0).any():
        raise InputError(
            f"{quoted(name)} has no prediction here.",
            "Fill in what the model would answer. Leaving such rows out would flatter it.",
            table.at(int((cells.codes < 0).argmax())),
        )
    return {"": np.array(cells.written, dtype=object)[cells.codes]}


def _by_item(dataset: Dataset, items: Ints, name: str) -> Dataset:
    """Make the item the unit: its tries form a group, and count as one row together."""
    target = dataset.target
    shares = 1 / np.bincount(items)[items]
    if target.weights is not None:
        target = replace(
            target, weights=replace(target.weights, values=target.weights.values * shares)
        )
    elif np.ptp(shares) > 0:
        target = replace(target, weights=Weights(f"1 for each {name}", shares))
    return replace(dataset, target=target, group=dataset.group or labels.from_values(name, items))
