"""The metrics, in words."""

from resample_cli.topics.reference import Reference, Topic

_COLUMNS = ("Metric", "Meaning", "Best")
_HIGH, _LOW = "high", "low"

# fmt: off
METRICS = Topic(
    "Name a metric with --metric, in a spec or in a rule. The first tunes and compares.",
    [
        Reference("Any classes", _COLUMNS, [
            ("`accuracy`", "The share of rows that get the right class", _HIGH),
            ("`error`", "The share that get a wrong one", _LOW),
            ("`balanced_accuracy`", "The mean of each class's recall", _HIGH),
            ("`mcc`", "Matthews's correlation of the truth and the prediction", _HIGH),
            ("`kappa`", "Cohen's agreement beyond chance", _HIGH),
            ("`kappa(weights=quadratic)`", "The same for ordered classes, also with `linear`. The "
             "order is that which the [file declares](data.md#formats-with-types), or else sorted. "
             "A class that a fold or a subgroup lacks keeps its place, as with scikit-learn's "
             "`labels`",
             _HIGH),
            ("`top_k_accuracy(k=3)`", "The true class is among the k likeliest, of three or more. "
             "`k` is 2 by default", _HIGH),
            ("`log_loss`", "The mean of −log(the probability of the true class)", _LOW),
            ("`brier`", "The mean squared error of the probabilities", _LOW),
            ("`roc_auc`", "The chance that a positive row scores above a negative one. With "
             "several classes and no positive one, the mean of each against the rest", _HIGH),
            ("`roc_auc_ovo`, `roc_auc_ovo_weighted`", "Its mean over pairs of classes", _HIGH),
            ("`average_precision`", "The area under the curve of precision against recall", _HIGH),
        ]),
        Reference("The positive class", _COLUMNS, [
            ("`precision`, `ppv`", "The share of the predicted positives that are positive", _HIGH),
            ("`npv`", "The share of the predicted negatives that are negative", _HIGH),
            ("`recall`", "The share of the positives that are found", _HIGH),
            ("`specificity`", "The share of the negatives that are found", _HIGH),
            ("`fpr`, `fnr`", "1 − specificity, and 1 − recall", _LOW),
            ("`f1`", "The harmonic mean of precision and recall", _HIGH),
            ("`fbeta(beta=2)`", "The same, with recall counted beta times as much", _HIGH),
            ("`jaccard`", "TP/(TP + FP + FN)", _HIGH),
            ("`selection_rate`", "The share of rows that are predicted positive", "neither"),
            ("`recall(fpr=0.01)`", "The best recall over the thresholds that meet the constraint, "
             "or 0 if none does. Likewise `recall(specificity=0.9)`, `recall(precision=0.9)` and "
             "`precision(recall=0.8)`", _HIGH),
            ("`precision(top=0.1)`", "Among that share of the rows with the highest scores. Rows "
             "at its edge count in part. Likewise `recall(top=0.1)` and `lift(top=0.1)`", _HIGH),
            ("`cost(fp=2,fn=Amount)`", "The mean cost per row. Each of `tp`, `fp`, `fn` and `tn` "
             "is a number or a column, and 0 by default", _LOW),
            ("`net_benefit(threshold=0.2)`", "The gain of treating from that probability up. The "
             "HTML report then has a decision curve", _HIGH),
            ("`calibration_slope`", "Under 1 if the risks are too extreme, and over 1 if timid",
             "1"),
            ("`calibration_intercept`", "Under 0 if the risks are too high", "0"),
            ("`oe_ratio`", "The observed events over the expected ones", "1"),
        ]),
        Reference("Values", _COLUMNS, [
            ("`mse`, `rmse`", "The mean squared error, and its root", _LOW),
            ("`mae`, `median_ae`", "The mean and the median of the absolute errors", _LOW),
            ("`msle`, `rmsle`", "`mse` and `rmse` of log(1 + value)", _LOW),
            ("`mape`", "The mean of abs(error/truth). Undefined if a target is 0", _LOW),
            ("`wape`", "Σabs(error)/Σabs(truth)", _LOW),
            ("`r2`", "1 − `mse`/the variance of the target", _HIGH),
            ("`pinball(quantile=0.9)`", "The mean loss of a predicted quantile", _LOW),
            ("`tweedie_deviance(power=1.5)`", "The mean deviance. `poisson_deviance` has the "
             "power 1, and `gamma_deviance` 2", _LOW),
        ]),
        Reference("Rankings", _COLUMNS, [
            ("`ndcg`, `ndcg(k=10)`", "The discounted gain, over that of the best order. "
             "`gain=exponential` counts a grade g as 2^g − 1", _HIGH),
            ("`map`, `map(k=10)`", "The mean of the precisions at the relevant documents", _HIGH),
            ("`mrr`, `mrr(k=10)`", "1/the rank of the first relevant document", _HIGH),
            ("`recall(k=10)`", "The share of the relevant documents in the first k", _HIGH),
            ("`precision(k=10)`", "The relevant documents in the first k, over k", _HIGH),
            ("`success(k=10)`", "Whether any of the first k is relevant", _HIGH),
        ]),
        Reference("Forecasts", _COLUMNS, [
            ("`mase`, `mase(season=12)`", "A series' `mae`, over its earlier mean absolute change "
             "in one season. `season` is 1 by default", _LOW),
            ("`rmsse`, `rmsse(season=12)`", "The same with the roots of mean squares", _LOW),
            ("`mean_error`", "The mean of prediction − truth", "0"),
            ("`coverage(level=0.8)`", "The share of the truths that lie in their prediction "
             "interval, or on its limit", "its level"),
            ("`width`", "The mean width of those intervals", _LOW),
            ("`winkler(level=0.8)`", "The width, plus 2/(1 − level) times any miss", _LOW),
        ]),
        Reference("Marks of items", _COLUMNS, [
            ("`mean`", "The mean of a `--value`, with each item's tries averaged first",
             "high, unless `COL:lower`"),
            ("`pass_at(k=2)`, `pass_all(k=2)`", "The chance that one, or all, of k tries are right",
             _HIGH),
        ]),
    ],
    "metrics.md",
)
# fmt: on
