"""The codes of the warnings. Scripts rely on them, so none is ever renamed."""

WARNING_CODES = (
    "already-fitted", "assumed-folds", "candidate-failed", "default-threshold", "dominated-loss",
    "duplicate-rows", "estimator-warning", "few-groups", "few-periods",
    "grid-edge", "interval-fallback", "label-variants", "leakage", "log-coefficients",
    "many-features", "misleading-interval", "misleading-test", "no-better-than-constant",
    "no-coefficients", "pooled-auc", "possible-group", "possible-time", "rare-class",
    "reversed-ranking", "selection-bias", "unbalanced-accuracy", "undefined-draws",
    "undefined-metric", "dates-as-days", "fit-discarded", "inner-splits", "integer-range",
    "shared-code", "summed-metric", "vacuous-rule", "column-as-feature",
    "column-order", "model-differs", "model-version", "class-order", "memorising-model",
    "unpaired-model", "correlated-columns", "no-permutation-test", "possible-missing",
    "possible-id", "numbers-as-text", "unseen-categories", "unknown-labels", "yaml-tag",
    "one-period",
)  # fmt: skip


# These say that an interval cannot be trusted.
DISTRUST_CODES = (
    "dominated-loss",
    "few-groups",
    "few-periods",
    "many-features",
    "misleading-interval",
    "one-period",
)
