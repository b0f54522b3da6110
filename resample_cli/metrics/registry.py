"""One row per metric."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from resample_cli.metrics import confusion, losses, ranking, sizes
from resample_cli.metrics.confusion import of_positive, overall
from resample_cli.metrics.metric import COMPLEMENT, ROOT, Metric
from resample_cli.metrics.scorers import MedianScorer, Scorer
from resample_cli.records import Outcomes

NO_POSITIVES = "no row is of the positive class"
NO_NEGATIVES = "every row is of the positive class"
MISSING_CLASS = "a class is missing from the rows scored"


def _zero(_: Outcomes) -> float:
    return 0.0


def _r2_of_constant_truth(outcomes: Outcomes) -> float:
    if len(outcomes) < 2:
        return math.nan
    return float(np.array_equal(outcomes.truth, outcomes.predicted))


def _of_positive(name: str, **facts: Any) -> Metric:
    facts = {"scale": "rate", "pooled": True, "needs_positive": True, **facts}
    return Metric(name, of_positive(getattr(confusion, name)), **facts)


def _loss(name: str, base: Callable[[Outcomes], Scorer], **facts: Any) -> Metric:
    usual = {"task": "regression", "higher_is_better": False, "highest": math.inf, "by_row": True}
    return Metric(name, base, scale="loss", **{**usual, **facts})


# fmt: off
_PLAIN = [
    Metric("accuracy", overall(confusion.accuracy), scale="rate", by_row=True,
           counts_right_rows=True),
    Metric("error", overall(confusion.error), scale="rate", by_row=True, higher_is_better=False,
           counts_right_rows=True),
    Metric("balanced_accuracy", overall(confusion.balanced_accuracy), trials=sizes.balanced,
           needs_every_class=True),
    _of_positive("precision", trials=sizes.flagged, convention=_zero,
                 undefined_when="the model never predicts the positive class"),
    _of_positive("recall", trials=sizes.positives, convention=_zero, undefined_when=NO_POSITIVES),
    _of_positive("specificity", trials=sizes.negatives, undefined_when=NO_NEGATIVES,
                 counts_true_negatives=True),
    _of_positive("fpr", trials=sizes.negatives, higher_is_better=False,
                 undefined_when=NO_NEGATIVES, counts_true_negatives=True),
    _of_positive("fnr", trials=sizes.positives, higher_is_better=False,
                 undefined_when=NO_POSITIVES),
    _of_positive("f1", scale="f1", trials=sizes.positive_or_flagged, convention=_zero,
                 undefined_when="no row is of the positive class, or predicted to be"),
    _of_positive("jaccard", trials=sizes.positive_or_flagged, convention=_zero,
                 undefined_when="no row is of the positive class, or predicted to be"),
    Metric("mcc", overall(confusion.mcc), lowest=-1, pooled=True, informative=sizes.balanced),
    Metric("kappa", overall(confusion.kappa), lowest=-1, pooled=True, informative=sizes.balanced,
           undefined_when="truth and predictions are all of one class"),
    Metric("roc_auc", ranking.roc_auc, reads="ranking", trials=sizes.ranked_pairs,
           informative=sizes.rarer_side, undefined_when=MISSING_CLASS, is_plain_auc=True,
           useless=0.5),
    Metric("average_precision", ranking.average_precision, reads="ranking",
           trials=sizes.positives, undefined_when=MISSING_CLASS, pooled=True, is_asymmetric=True),
    _loss("log_loss", losses.log_loss, task="classification", reads="probabilities",
          miss_cost=math.log(2)),
    _loss("brier", losses.brier, task="classification", reads="probabilities", highest=2.0,
          highest_of_two=1.0, miss_cost=1.0),
    _loss("mse", losses.squared_error, squares=True),
    _loss("rmse", losses.squared_error, squares=True, link=ROOT),
    _loss("mae", losses.absolute_error),
    _loss("median_ae", MedianScorer, by_row=False),
    _loss("msle", losses.squared_log_error, squares=True, is_relative=True,
          undefined_when="a target or a prediction is -1 or less"),
    _loss("rmsle", losses.squared_log_error, squares=True, is_relative=True, link=ROOT,
          undefined_when="a target or a prediction is -1 or less"),
    _loss("mape", losses.percentage_error, is_relative=True, useless=1.0,
          undefined_when="a target is zero (wape has no such trouble)"),
    _loss("wape", losses.weighted_percentage_error, by_row=False, pooled=True, useless=1.0,
          undefined_when="every target is zero"),
    _loss("r2", losses.unexplained, squares=True, link=COMPLEMENT, higher_is_better=True,
          lowest=-math.inf, highest=1.0, by_row=False, pooled=True,
          convention=_r2_of_constant_truth, undefined_when="the target does not vary"),
]
# fmt: on


def _averaged(plain: dict[str, Metric]) -> Iterator[Metric]:
    """The `_macro`, `_micro` and `_weighted` forms."""
    for name in ("precision", "recall", "f1", "jaccard", "specificity", "fpr", "fnr"):
        ratio = getattr(confusion, name)
        form = partial(Metric, higher_is_better=plain[name].higher_is_better, pooled=True)
        per_class = {"precision": sizes.balanced_flagged, "recall": sizes.balanced,
                     "fnr": sizes.balanced}.get(name, sizes.everything)  # fmt: skip
        yield form(
            f"{name}_macro",
            overall(confusion.macro(ratio)),
            trials=per_class,
            informative=sizes.balanced,
        )
        yield form(f"{name}_micro", overall(confusion.micro(ratio)))
        yield form(f"{name}_weighted", overall(confusion.weighted(ratio)))
    binaries = {"roc_auc": ranking.AucScorer, "average_precision": ranking.PrecisionScorer}
    of_classes = {n: replace(plain[n], is_plain_auc=False, is_asymmetric=False) for n in binaries}
    for name, binary in binaries.items():
        bases: dict[str, Callable[[Outcomes], Scorer]] = {
            "macro": partial(ranking.one_against_rest, binary, False),
            "weighted": partial(ranking.one_against_rest, binary, True),
            "micro": partial(ranking.MicroScorer, binary),
        }
        for suffix, base in bases.items():
            scorer = partial(ranking.averaged, plain[name].base, base)
            yield replace(
                of_classes[name], name=f"{name}_{suffix}", base=scorer, is_micro=suffix == "micro"
            )
    for name, by_size in {"roc_auc_ovo": False, "roc_auc_ovo_weighted": True}.items():
        yield replace(
            of_classes["roc_auc"], name=name, base=partial(ranking.one_against_one, by_size)
        )


METRICS = {metric.name: metric for metric in _PLAIN}
METRICS |= {metric.name: metric for metric in _averaged(METRICS)}

ALIASES = {
    "sensitivity": "recall",
    "tpr": "recall",
    "tnr": "specificity",
    "auc": "roc_auc",
    "roc_auc_ovr": "roc_auc_macro",
    "roc_auc_ovr_weighted": "roc_auc_weighted",
    "matthews_corrcoef": "mcc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
    "neg_median_absolute_error": "median_ae",
    "neg_mean_squared_log_error": "msle",
    "neg_root_mean_squared_log_error": "rmsle",
    "neg_mean_absolute_percentage_error": "mape",
}


def canonical(name: str) -> str:
    """The name under which a built-in metric is reported; any other name as it is."""
    folded = name.strip().lower()
    folded = ALIASES.get(folded, folded)
    return folded if folded in METRICS else name


_CLUSTERING = (
    "adjusted_mutual_info_score", "adjusted_rand_score", "completeness_score", "mutual_info_score",
    "fowlkes_mallows_score", "homogeneity_score", "normalized_mutual_info_score", "rand_score",
    "v_measure_score",
)  # fmt: skip
_MULTILABEL = ("f1_samples", "jaccard_samples", "precision_samples", "recall_samples")
_OWN_BASELINE = "each fold would have its own baseline"
_MAY_BE_INFINITE = (
    "a fold without a false positive or a true negative makes it infinite",
    "Use recall and specificity, of which it is a ratio.",
)
# scikit-learn's other scorer names, each with the reason why it is not here, and a remedy.
REFUSED = {
    **dict.fromkeys(
        _CLUSTERING, ("it is for clusters, not for known classes", "Use mcc or kappa.")
    ),
    **dict.fromkeys(_MULTILABEL, ("it is for several labels in a row", "Use the _macro form.")),
    "neg_max_error": (
        "the largest error grows with the number of rows, so it has no true value to estimate",
        "Use rmse, which weighs large errors most.",
    ),
    "positive_likelihood_ratio": _MAY_BE_INFINITE,
    "neg_negative_likelihood_ratio": _MAY_BE_INFINITE,
    "d2_absolute_error_score": (_OWN_BASELINE, "Use mae, and compare with a Dummy model."),
    "d2_brier_score": (_OWN_BASELINE, "Use brier, and compare with a Dummy model."),
    "d2_log_loss_score": (_OWN_BASELINE, "Use log_loss, and compare with a Dummy model."),
    "explained_variance": ("it forgives a model that is always off by the same amount", "Use r2."),
}
