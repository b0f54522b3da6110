"""The paragraph that ends a document: how this very run was made, in sentences to be quoted."""

from collections.abc import Iterator

from resample_cli.inference.methods import INTERVALS, TESTS
from resample_cli.inference.reach import LIMIT_RULES
from resample_cli.inference.variance import NEXT_STRETCH, OF_A_DIFFERENCE, OF_A_SCORE
from resample_cli.output.blocks import Block, Heading, Paragraph
from resample_cli.output.sections.interval_tables import WIDENED
from resample_cli.output.sections.what_was_run import sources_phrase, unit_sentences
from resample_cli.output.view import View
from resample_cli.report import DataSummary, Interval, ModelResult, PlanSummary, Recipe, ReportData
from resample_cli.text.formatting import describe_params, percent
from resample_cli.text.phrases import conditions, counted, listing, sentence
from resample_cli.topics.citations import WORKS

NAMED_FEATURES, NAMED_MODELS = 15, 6
_PREPROCESSING = [
    ("numeric", "missing numbers were replaced by the median"),
    ("numeric", "numbers were standardised"),
    ("categorical", "categories were one-hot encoded"),
    ("text", "text was turned into TF-IDF features"),
]
_ESTIMATES = {
    "optimism": "optimism-corrected estimates (Harrell et al. 1996)",
    "oob": "out-of-bag estimates",
    ".632": ".632 estimates (Efron and Tibshirani 1997)",
    ".632+": ".632+ estimates (Efron and Tibshirani 1997)",
}
# The two halves of the name of a default interval, such as delta+log.
_VARIANCES = {
    "nadeau-bengio": "the corrected resampled variance (Nadeau and Bengio 2003)",
    "out-of-bag": "the corrected variance of the out-of-bag scores (after Nadeau and Bengio 2003)",
    "delta": "a delta-method variance",
    "delong": "DeLong's variance (DeLong et al. 1988)",
    "bootstrap": "a bootstrap variance (Efron 1979)",
    "bbc": "the bootstrap variance of the search's winners (Tsamardinos et al. 2018)",
    "size": "a lower bound on the variance, given by the sample size",
    NEXT_STRETCH: "a variance that predicts the score on the next stretch of time",
}
_SCALES = {"wilson": "score limits (Wilson 1927)", "log": "limits set on the logarithm of the loss"}
_CORRECTIONS = {
    "holm": "Holm's method (Holm 1979)",
    "bonferroni": "Bonferroni's method",
    "bh": "the false discovery rate (Benjamini and Hochberg 1995)",
}
_OUR_OWN = {rule.name for rule in (*OF_A_SCORE, *OF_A_DIFFERENCE) if not rule.source}
_OUR_OWN |= {rule.name for rule in LIMIT_RULES if not rule.source}


def methods(view: View) -> Iterator[Block]:
    """Nothing for `size` or a dry run, which evaluate nothing."""
    report = view.report
    if report.data is None or report.plan is None or report.plan.fits is not None:
        return
    versions = listing((f"{name} {version}" for name, version in report.versions.items()), 20)
    sentences = [
        *_data(report.data, report.plan, has_items=report.queries is None),
        *unit_sentences(report),
        *_models(report, report.data),
        *_splits(report, report.plan),
        *_tuning(report, report.plan),
        *_estimates(view),
        *_intervals(view),
        *_tests(report),
        *_own_adjustments(view),
        *_subgroups_and_rules(report),
        *_explanations(report),
        f"The software was {versions}.",
    ]
    text = " ".join(sentences)
    yield Heading("Methods")
    yield Paragraph(text)
    yield from (Paragraph(work, "muted") for cited, work in WORKS.items() if cited in text)


def _data(data: DataSummary, plan: PlanSummary, has_items: bool) -> Iterator[str]:
    if data.files:
        yield f"The data came from {len(data.files):,} files ({sources_phrase(data)})."
    else:
        source = "a data frame" if data.source == "data frame" else data.source
        yield f"The data were {counted(data.rows, 'row')} from {source}."
    if data.where:
        left_out = counted(data.rows_not_selected, "other")
        yield f"They were selected by {conditions(data.where)}, which left out {left_out}."
    if data.rows_without_target:
        yield f"Rows without a target, {data.rows_without_target:,} in all, were left out."
    if data.target is not None:
        sizes = (
            f"{name}: {rows:,}" for name, rows in zip(data.classes, data.class_rows, strict=False)
        )
        counts = f" ({', '.join(sizes)})" if 0 < len(data.class_rows) <= NAMED_FEATURES else ""
        kind = f"had {len(data.classes):,} classes{counts}" if data.classes else "was numeric"
        positive = "" if data.positive is None else f", and {data.positive} was the positive class"
        yield f"The target, {data.target}, {kind}{positive}."
    kinds = {"numeric": data.numeric, "categorical": data.categorical, "text": data.text}
    for kind, names in kinds.items():
        if names and data.target is not None and not plan.is_external:
            subject = "feature was" if len(names) == 1 else "features were"
            yield f"The {kind} {subject} {listing(names, NAMED_FEATURES)}."
    if data.items is not None and has_items:
        yield f"There were {data.items:,} items, and any tries at one item were averaged."
    if data.groups is not None:
        yield f"Rows were clustered in {counted(data.groups, 'group')} of {data.group}."
    if data.time is not None:
        yield f"Rows were ordered in time by {data.time}."
    if data.weight is not None:
        yield f"Rows were weighted by {data.weight}."


def _models(report: ReportData, data: DataSummary) -> Iterator[str]:
    for name, model in list(report.models.items())[:NAMED_MODELS]:
        if (description := _model(model, data)) is not None:
            is_its_class = model.recipe is not None and model.recipe.estimator == name
            yield f"The model {'' if is_its_class else f'{name} '}was {description}."
        if model.threshold is not None:
            yield f"For {name}, a score of {model.threshold:g} or more counted as positive."
    encoded = [name for name, one in report.models.items() if one.recipe and one.recipe.is_encoded]
    steps = [words for kind, words in _PREPROCESSING if getattr(data, kind)]
    if encoded and steps:
        whose = "" if len(encoded) == len(report.models) else f"for {listing(encoded)}, "
        yield sentence(whose + listing(steps))
        yield "This preprocessing was fitted on the training rows of each split alone."


def _model(model: ModelResult, data: DataSummary) -> str | None:
    source = model.source
    if source is not None and source.kind == "revision":
        return f"built from the spec and the code at commit {str(source.commit)[:12]}"
    if source is not None and source.kind == "column":
        return f"given by its predictions, in the column {source.column}"
    if source is not None:
        return "trained beforehand" + (f", and loaded from {source.file}" if source.file else "")
    return None if model.recipe is None else "".join(_recipe(model.recipe, model, data))


def _recipe(recipe: Recipe, model: ModelResult, data: DataSummary) -> Iterator[str]:
    yield recipe.estimator
    if model.params:
        yield f" with {describe_params(model.params)}"
    elif recipe.estimator.isidentifier() and recipe.is_encoded and not recipe.searched:
        yield " with its default parameters"
    if recipe.steps:
        yield f", after {listing(recipe.steps)}"
    if recipe.features:
        yield f", on {listing(recipe.features, NAMED_FEATURES)} only"
    if not recipe.is_encoded:
        yield ", and got its columns without resample's preprocessing"
    if recipe.target_transform is not None:
        yield f"; it was fitted to the {recipe.target_transform} of {data.target}"
    if model.rounds:
        yield "; its boosting was stopped early, on a part of the training rows"


def _splits(report: ReportData, plan: PlanSummary) -> Iterator[str]:
    if plan.is_external:
        made = f"scores ({plan.description})" if plan.is_of_scores else "predictions"
        if plan.splits > 1 and not plan.is_of_scores:
            made = f"out-of-fold predictions, of {plan.splits:,} splits,"
        yield f"The {made} were made elsewhere, and nothing was fitted."
    elif plan.scheme == "all-rows":
        yield "Every row was a test row, and nothing was fitted."
    elif not report.models:
        yield f"The statistics were resampled ({plan.description}; seed {plan.seed})."
    else:
        if plan.set_aside is not None:
            yield f"Before any fit, {plan.set_aside:,} of the rows were set aside for a final test."
        is_nested = any(len(model.selections) > 1 for model in report.models.values())
        how = (
            f"by {'nested ' * is_nested}cross-validation" if plan.splits > 1 else "on held-out rows"
        )
        how = "by the bootstrap" if plan.estimate is not None else how
        same = ", with the same splits for every model" if len(report.models) > 1 else ""
        yield f"Performance was estimated {how} ({plan.description}; seed {plan.seed}){same}."


def _tuning(report: ReportData, plan: PlanSummary) -> Iterator[str]:
    if plan.tuning is None:
        if any(model.recipe for model in report.models.values()):
            yield "resample tuned no hyperparameter."
        return
    for name, model in list(report.models.items())[:NAMED_MODELS]:
        if model.recipe is not None and model.recipe.searched:
            tried = (
                f"{parameter} ({listing(values)})"
                for parameter, values in model.recipe.searched.items()
            )
            yield (
                f"For {name}, a search tried {counted(model.recipe.candidates, 'setting')} of "
                f"{listing(tried)}, and the choice went to {plan.tuning}."
            )
        if model.selected:
            yield f"The setting chosen for the final {name} was {describe_params(model.selected)}."
    if any(model.candidates and model.optimism is None for model in report.models.values()):
        yield "That choice was made on the splits that also score it, so its score is optimistic."


def _estimates(view: View) -> Iterator[str]:
    report, plan = view.report, view.report.plan
    if plan is None or not view.fitted:
        return
    if plan.estimate is not None:
        yield f"The scores are {_ESTIMATES[plan.estimate]}."
    elif plan.splits > 1 and not plan.is_of_scores:
        scores = next(iter(view.fitted.values()))
        pooled = [report.label(name) for name, score in scores.items() if score.pooled]
        averaged = [report.label(name) for name, score in scores.items() if not score.pooled]
        if averaged:
            yield f"Scores of {listing(averaged, 10)} were averaged over the splits."
        if pooled:
            yield f"For {listing(pooled, 10)}, the predictions of all folds were scored together."


def _method(name: str) -> str:
    variance, _, scale = name.partition("+")
    if scale:
        return ", with ".join(filter(None, [_VARIANCES[variance], _SCALES.get(scale)]))
    method = INTERVALS[name]
    words = method.words.partition(" (")[0]
    return f"the {words} method" + (f" ({method.source})" if method.source else "")


def _intervals(view: View) -> Iterator[str]:
    """A model is named only where the models' intervals for one metric came about differently."""
    report, users = view.report, dict[str, list[str]]()
    for metric in view.metrics:
        scores = {name: own[metric] for name, own in view.fitted.items()}
        used = {name: one.method for name, one in scores.items() if one.estimate is not None}
        for method in dict.fromkeys(used.values()):
            models = [name for name in used if used[name] == method]
            whose = "" if len(models) == len(used) else f" ({listing(models, 4)})"
            users.setdefault(_method(method), []).append(report.label(metric) + whose)
    for name, statistic in report.statistics.items():
        if statistic.estimate is not None:
            words = _method(statistic.method) + WIDENED * (len(statistic.limits_set_by) > 1)
            users.setdefault(words, []).append(name)
    if users:
        yield f"Confidence intervals are at the {percent(report.level)} level."
    for words, names in users.items():
        yield f"For {listing(names)}, they came from {words}."


def _tests(report: ReportData) -> Iterator[str]:
    if not report.comparisons or report.verdict is None:
        return
    first = report.comparisons[0]
    test = TESTS[first.test]
    source = f" ({test.source})" if test.source else ""
    yield f"Models were compared in {report.label(first.metric)} by {test.words}{source}."
    correction = _CORRECTIONS.get(report.verdict.correction)
    if len(report.comparisons) > 1 and correction:
        yield f"The p values of the pairs were adjusted by {correction}."


def _own_adjustments(view: View) -> Iterator[str]:
    found: list[Interval] = [score for own in view.fitted.values() for score in own.values()]
    found += [pair.difference for pair in view.report.comparisons]
    if any(name in _OUR_OWN for one in found for name in one.limits_set_by):
        yield (
            "These methods were applied with adjustments that are not published: resample's manual "
            "defines them, and reports their coverage in simulations."
        )


def _subgroups_and_rules(report: ReportData) -> Iterator[str]:
    if columns := dict.fromkeys(name for model in report.models.values() for name in model.gaps):
        yield (
            f"Scores were also computed in the subgroups of {listing(columns)}, whose differences "
            "got MOVER intervals (Zou and Donner 2008)."
        )
    if rules := dict.fromkeys(gate.rule for gate in report.gates):
        subject = "criterion was" if len(rules) == 1 else "criteria were"
        yield f"The acceptance {subject} {listing(rules, 6)}."


def _explanations(report: ReportData) -> Iterator[str]:
    for model in list(report.models.values())[:1]:
        if model.explained is not None:
            how = "shuffled" if model.explained.importance == "permute" else "left out of the fit"
            yield (
                f"The importance of a feature is the held-out loss in "
                f"{report.label(model.explained.metric)} when that feature is {how}."
            )
        if model.permutation is not None:
            count = counted(model.permutation.count, "permutation")
            yield f"Chance was tested with {count} of the labels (Ojala and Garriga 2010)."
