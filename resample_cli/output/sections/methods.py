"""The paragraph that ends a document: how this very run was made, in sentences to be quoted."""

from collections.abc import Iterator

from resample_cli.output.blocks import Block, Heading, Paragraph
from resample_cli.output.sections import methods_of_inference as inference
from resample_cli.output.sections.what_was_run import sources_phrase, unit_sentences
from resample_cli.output.view import View
from resample_cli.report import DataSummary, ModelResult, PlanSummary, Recipe, ReportData
from resample_cli.text.formatting import describe_params
from resample_cli.text.phrases import counted, listing, sentence
from resample_cli.topics.citations import WORKS

NAMED_FEATURES, NAMED_MODELS = 15, 6
_PREPROCESSING = [
    ("numeric", "missing numbers were replaced by the median"),
    ("numeric", "numbers were standardised"),
    ("categorical", "categories were one-hot encoded"),
    ("text", "text was turned into TF-IDF features"),
]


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
        *inference.sentences(view),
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
        yield f"They were selected by {listing(data.where)}, which left out {left_out}."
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
