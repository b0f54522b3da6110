"""The sentences of the paragraph of methods on the estimates, the intervals and the tests."""

from collections.abc import Iterator

from resample_cli.inference.methods import INTERVALS, TESTS
from resample_cli.inference.reach import LIMIT_RULES
from resample_cli.inference.variance import NEXT_STRETCH, OF_A_DIFFERENCE, OF_A_SCORE
from resample_cli.output.view import View
from resample_cli.report import Interval, ReportData
from resample_cli.text.formatting import percent
from resample_cli.text.phrases import counted, listing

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


def sentences(view: View) -> Iterator[str]:
    report = view.report
    yield from _estimates(view)
    yield from _intervals(view)
    yield from _tests(report)
    found: list[Interval] = [score for own in view.fitted.values() for score in own.values()]
    found += [pair.difference for pair in report.comparisons]
    if any(name in _OUR_OWN for one in found for name in one.limits_set_by):
        yield (
            "These methods were applied with adjustments that are not published: resample's manual "
            "defines them, and reports their coverage in simulations."
        )
    yield from _subgroups_and_rules(report)
    yield from _explanations(report)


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
            users.setdefault(_method(statistic.method), []).append(name)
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
