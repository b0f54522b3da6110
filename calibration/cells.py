"""The cells of the study. Between them they vary every factor; they are not the full cross."""

from dataclasses import dataclass, field
from typing import Any

from calibration.populations import POPULATIONS, Population

USUAL, SLOWEST = 200, 100
_COMMANDS = {
    "statistics": "bootstrap --statistic",
    "change": "compare",
    "pair": "compare",
    "equals": "compare",
    "stopping": "compare --by band",
    "advice": "cv",
    "backtest": "score --train-data",
    "items": "score --value",
}


@dataclass(frozen=True)
class Cell:
    # How a replication is run: a key of `trials.TRIALS`.
    trial: str
    population: str
    rows: int
    learner: str
    metrics: str
    options: dict[str, Any] = field(default_factory=dict)
    replications: int = USUAL
    # For a comparison: how many equally good models enter.
    models: int = 2

    @property
    def source(self) -> Population:
        return POPULATIONS[self.population]

    @property
    def level(self) -> float:
        return float(self.options.get("level", 0.95))

    @property
    def is_default(self) -> bool:
        return not {"interval", "test"} & self.options.keys()

    @property
    def plan(self) -> str:
        flags = [f"--{key.replace('_', '-')} {value}" for key, value in self.options.items()]
        models = [f"({self.models} models)"] if self.models > 2 else []
        return " ".join([self.trial, *flags, *models])

    @property
    def command(self) -> str:
        """The plan, with the trial named by what a user would type."""
        rivals = "compare" if self.population.startswith("rival") else "cv"
        typed = {**_COMMANDS, "gate": f"{rivals} --require"}.get(self.trial, self.trial)
        return typed + self.plan.removeprefix(self.trial)

    @property
    def name(self) -> str:
        return f"{self.plan}; {self.population}, {self.rows} rows; {self.learner}"


LABELS, SCORES = "accuracy f1 roc_auc", "accuracy roc_auc log_loss"
RARE, CLASSES = "balanced_accuracy f1 roc_auc", "accuracy f1_macro"
VALUES = "mse mae r2"
TEN_BY_TEN, MANY_REPEATS = {"folds": 10, "repeats": 10}, {"repeats": 20}
CAUTIOUS, FEW_DRAWS = {"interval": "conservative-z"}, {"draws": 50}
ONE_RUN, MANY_FOLDS = {"repeats": 1}, {"folds": 25, "repeats": 1}
WEIGHTED, BBC, AUTO = {"weight": "w"}, {"method": "bbc"}, {"repeats": "auto"}
RISKS = "calibration_slope calibration_intercept oe_ratio net_benefit(threshold=0.2)"
CALIBRATION = "roc_auc calibration_slope calibration_intercept oe_ratio"
OPTIMISM = {"estimate": "optimism"}
POINTS = "recall(fpr=0.1) precision(recall=0.8) precision(top=0.1) lift(top=0.2)"
COSTS = "cost(fp=1,fn=5) fbeta(beta=2) npv"
CHANGED = "accuracy f1 roc_auc log_loss"

# fmt: off
CELLS = [
    # The populations that the rules were developed on.
    Cell("cv", "balanced", 60, "linear", SCORES),
    Cell("cv", "balanced", 10_000, "linear", SCORES),
    Cell("cv", "balanced", 200, "linear", "accuracy brier mcc", TEN_BY_TEN),
    Cell("cv", "balanced", 100, "linear", "accuracy log_loss", {"folds": "loo"}),
    Cell("cv", "balanced", 300, "linear", LABELS, {"by": "segment"}),
    Cell("cv", "clear", 200, "linear", SCORES),
    Cell("cv", "curved", 200, "tree", "accuracy f1 kappa"),
    Cell("cv", "curved", 200, "1 neighbour", "accuracy mcc", MANY_REPEATS),
    Cell("cv", "curved", 300, "boosted", SCORES),
    Cell("cv", "rare", 300, "linear", "accuracy precision recall average_precision"),
    Cell("cv", "four", 300, "tree", CLASSES),
    Cell("cv", "four", 200, "linear", "accuracy log_loss roc_auc_macro", {"level": 0.9}),
    Cell("cv", "wide classes", 60, "linear", SCORES, {"folds": 5}),
    Cell("cv", "gaussian", 60, "linear", VALUES),
    Cell("cv", "gaussian", 200, "linear", "rmse median_ae mape", {"fold_column": "fold"}),
    Cell("cv", "wavy", 200, "tree", VALUES),
    Cell("cv", "wavy", 150, "neighbours", "rmse mae"),
    Cell("cv", "wavy", 150, "neighbours", "rmse mae", TEN_BY_TEN),
    Cell("cv", "skewed", 200, "linear", VALUES),
    Cell("cv", "skewed", 100, "linear", "rmse mae", {"level": 0.99}),
    Cell("cv", "heavy", 200, "linear", "mse mae"),
    Cell("cv", "wide", 60, "linear", "mse mae", {"folds": 5}),
    Cell("cv", "groups", 200, "linear", VALUES),
    Cell("cv", "groups", 80, "linear", "mse mae", {"folds": "loo"}),
    Cell("cv", "class groups", 300, "linear", SCORES),
    Cell("cv", "series", 400, "linear", VALUES),
    Cell("cv", "slow series", 300, "linear", "mse mae"),
    Cell("cv", "class series", 500, "linear", "accuracy roc_auc"),
    Cell("cv", "credit", 400, "linear", SCORES),
    Cell("cv", "jobs", 400, "tree", CLASSES),
    Cell("cv", "houses", 300, "linear", VALUES),
    Cell("cv", "wavy", 100, "neighbours", "mse mae", CAUTIOUS),
    Cell("cv", "wide", 60, "linear", "mse mae", CAUTIOUS),
    Cell("holdout", "rare", 800, "linear", "balanced_accuracy f1 roc_auc log_loss"),
    Cell("holdout", "skewed", 120, "linear", "mse mae r2 median_ae"),
    Cell("holdout", "series", 600, "linear", "mse mae"),
    Cell("holdout", "groups", 600, "linear", "mse mae"),
    Cell("holdout", "curved", 200, "neighbours", LABELS, {"repeats": 30}),
    Cell("nested", "curved", 120, "tuned neighbours", "accuracy roc_auc"),
    Cell("bootstrap", "balanced", 100, "linear", SCORES),
    Cell("bootstrap", "wavy", 100, "neighbours", "mse mae"),
    Cell("statistics", "skewed", 100, "", "mean(y) median(y) std(y) corr(x0,y)"),
    Cell("score", "four", 100, "linear", "accuracy f1_macro mcc log_loss"),
    Cell("score", "houses", 10_000, "linear", "rmse mae mape"),
    Cell("curve", "wavy", 200, "neighbours", "mse", {"sizes": "0.25,1"}),
    Cell("size", "balanced", 0, "linear", "accuracy", {"half_width": 0.04}),
    Cell("compare", "rival classes", 200, "linear", "accuracy"),
    Cell("compare", "rival classes", 200, "tree", "accuracy", MANY_REPEATS, SLOWEST),
    Cell("compare", "rival classes", 150, "neighbours", "roc_auc", {}, USUAL, 4),
    Cell("compare", "rival values", 100, "linear", "mse", TEN_BY_TEN),
    Cell("compare", "rival values", 100, "1 neighbour", "mae"),
    Cell("compare", "rival groups", 300, "linear", "rmse"),
    Cell("compare", "rival series", 300, "linear", "mae"),
    Cell("compare", "rival classes", 150, "neighbours", "roc_auc", TEN_BY_TEN),
    Cell("compare", "rival values", 100, "linear", "mae", CAUTIOUS, SLOWEST),
    Cell("score", "rival classes", 300, "linear", "accuracy", {}, USUAL, 3),
    Cell("score", "rival values", 100, "linear", "mse"),
    Cell("score", "rival values", 200, "linear", "median_ae"),
    Cell("rank", "rival classes", 200, "linear", "accuracy", {"rows": "folds"}),
    Cell("rank", "rival values", 15, "linear", "mae", {"rows": "datasets"}, USUAL, 4),

    # The populations that were set aside.
    Cell("cv", "uneven", 80, "linear", SCORES),
    Cell("cv", "uneven", 250, "small tree", "accuracy f1 brier", TEN_BY_TEN),
    Cell("cv", "uneven", 400, "neighbours", "accuracy roc_auc", {"by": "segment"}),
    Cell("cv", "rarer", 600, "linear", f"{RARE} average_precision"),
    Cell("cv", "five", 250, "tree", CLASSES),
    Cell("cv", "five", 3_000, "linear", "accuracy log_loss", {"fold_column": "fold"}),
    Cell("cv", "bumpy", 250, "boosted", VALUES),
    Cell("cv", "bumpy", 120, "linear", "rmse mae", {"folds": "loo"}),
    Cell("cv", "bumpy", 150, "neighbours", "mse median_ae", {"level": 0.9}),
    Cell("cv", "lognormal", 300, "linear", VALUES),
    Cell("cv", "broad", 100, "linear", "rmse mae"),
    Cell("cv", "unequal groups", 200, "linear", VALUES),
    Cell("cv", "mild series", 300, "linear", VALUES),
    Cell("cv", "churn", 500, "linear", "accuracy roc_auc log_loss", MANY_REPEATS),
    Cell("cv", "churn", 300, "small tree", "recall mcc", {"level": 0.99}),
    Cell("cv", "diamonds", 500, "linear", "rmse mae wape"),
    Cell("cv", "uneven", 150, "linear", "accuracy log_loss", CAUTIOUS, SLOWEST),
    Cell("cv", "five", 200, "small tree", CLASSES, TEN_BY_TEN),
    Cell("cv", "bumpy", 200, "small tree", "rmse mae", MANY_REPEATS),
    Cell("holdout", "uneven", 200, "tree", "accuracy precision kappa"),
    Cell("holdout", "lognormal", 400, "linear", VALUES),
    Cell("holdout", "mild series", 500, "linear", "rmse mae"),
    Cell("holdout", "bumpy", 200, "linear", "mse mae", {"repeats": 20}),
    Cell("nested", "broad", 200, "tuned linear", "rmse mae"),
    Cell("bootstrap", "churn", 300, "linear", "balanced_accuracy roc_auc"),
    Cell("bootstrap", "unequal groups", 240, "linear", "rmse mae"),
    Cell("statistics", "bumpy", 80, "", "mean(y) median(y) corr(x0,y)"),
    Cell("score", "churn", 400, "linear", "f1 roc_auc log_loss brier"),
    Cell("curve", "uneven", 300, "linear", "accuracy", {"sizes": "0.25,1"}),
    Cell("compare", "rival uneven", 200, "linear", "roc_auc"),
    Cell("compare", "rival uneven", 200, "small tree", "f1"),
    Cell("compare", "rival uneven", 200, "small tree", "f1", CAUTIOUS, SLOWEST),
    Cell("compare", "rival uneven", 150, "neighbours", "accuracy", TEN_BY_TEN),
    Cell("compare", "rival uneven", 200, "linear", "log_loss", {}, USUAL, 3),
    Cell("score", "rival uneven", 200, "linear", "roc_auc", {}, USUAL, 4),
    Cell("score", "rival uneven", 200, "linear", "accuracy"),
]

# What users bring: real tables, real learners, and every way to score and to gate them.
PRACTICE_CELLS = [
    Cell("cv", "faint", 1_000, "linear", "average_precision roc_auc"),
    Cell("cv", "loans", 600, "linear", "average_precision roc_auc log_loss"),
    Cell("cv", "wages", 500, "linear", "rmse mae r2"),
    Cell("holdout", "wages", 8_000, "linear", "rmse mae r2"),
    Cell("holdout", "wages", 120, "linear", "rmse mae r2"),
    Cell("holdout", "houses", 500, "linear", "rmse mae r2"),
    Cell("cv", "credit", 300, "forest", LABELS, {}, SLOWEST),
    Cell("cv", "houses", 400, "lightgbm", "rmse mae"),
    Cell("nested", "churn", 400, "threshold", "f1 cost(fp=1,fn=5)"),
    Cell("nested", "rare", 360, "threshold", "f1 recall precision"),
    Cell("bootstrap", "credit", 500, "linear", CALIBRATION, OPTIMISM, SLOWEST),
    Cell("bootstrap", "balanced", 200, "linear", CALIBRATION, OPTIMISM, SLOWEST),
    Cell("cv", "lopsided groups", 1_200, "linear", "rmse mae r2"),
    Cell("cv", "exams", 7_000, "linear", "rmse mae r2"),
    Cell("cv", "visits", 4_000, "linear", "rmse mae"),
    Cell("cv", "ratings", 2_000, "linear", "rmse mae r2"),
    Cell("holdout", "demand", 2_000, "linear", "rmse mae"),
    Cell("cv", "demand", 2_000, "linear", "rmse mae"),
    Cell("holdout", "births", 1_000, "linear", "rmse mae"),
    Cell("cv", "births", 1_000, "linear", "rmse mae"),
    Cell("cv", "wide", 60, "linear", "mse mae", MANY_FOLDS),
    Cell("cv", "wide classes", 60, "linear", "accuracy log_loss", MANY_FOLDS),
    Cell("cv", "balanced", 300, "linear", LABELS, ONE_RUN),
    Cell("cv", "curved", 300, "small tree", "accuracy f1 brier", ONE_RUN),
    Cell("cv", "wavy", 300, "tree", "rmse mae", ONE_RUN),
    Cell("cv", "credit", 1_000, "linear", SCORES, {"folds": 10, "repeats": 1}),
    Cell("bootstrap", "gaussian", 300, "linear", "rmse mae"),
    Cell("bootstrap", "curved", 200, "small tree", "accuracy brier", {}, SLOWEST),
    Cell("curve", "balanced", 300, "linear", "roc_auc", {"sizes": "0.25,1"}),
    Cell("cv", "rare", 500, "linear", "accuracy f1 roc_auc log_loss", WEIGHTED),
    Cell("cv", "groups", 400, "linear", "rmse mae", WEIGHTED),
    Cell("holdout", "gaussian", 800, "linear", VALUES, WEIGHTED),
    Cell("cv", "credit", 600, "linear", f"{RISKS} {COSTS}"),
    Cell("holdout", "rare", 2_000, "linear", f"{RISKS} {POINTS}"),
    Cell("cv", "churn", 500, "linear", POINTS),
    Cell("cv", "four", 300, "linear", "kappa(weights=quadratic) top_k_accuracy(k=2)"),
    Cell("cv", "skewed", 300, "linear", "poisson_deviance pinball(quantile=0.9)"),
    Cell("nested", "curved", 300, "tuned tree", "roc_auc accuracy", BBC),
    Cell("nested", "rare", 400, "threshold", "f1", BBC),
    Cell("nested", "groups", 300, "tuned neighbours", "rmse mae", BBC),
    Cell("cv", "balanced", 300, "linear", "accuracy roc_auc", AUTO),
    Cell("gate", "curved", 200, "small tree", "f1", AUTO),
    Cell("gate", "balanced", 300, "linear", "roc_auc", AUTO),
    Cell("gate", "rival values", 200, "linear", "mae"),
    Cell("gate", "rival classes", 200, "neighbours", "accuracy", AUTO),
    Cell("compare", "rival classes", 200, "small tree", "f1"),
    Cell("compare", "rival classes", 300, "small tree", "accuracy", ONE_RUN),
    Cell("compare", "rival values", 200, "linear", "mae", ONE_RUN),
    Cell("change", "insured", 500, "lightgbm", CHANGED, {}, 50),
    Cell("change", "insured", 2_000, "lightgbm", CHANGED, {}, 50),
    Cell("change", "insured", 5_000, "lightgbm", CHANGED, {}, 30),
    Cell("change", "credit", 500, "small tree", "accuracy f1", {}, SLOWEST),
    Cell("change", "credit", 500, "forest", "accuracy f1", {}, 30),
    Cell("items", "balanced", 200, "", "mean"),
    Cell("items", "class groups", 400, "", "mean"),
    Cell("advice", "balanced", 200, "linear", "roc_auc"),
    Cell("advice", "groups", 200, "linear", "r2"),

    # The populations that were set aside.
    Cell("cv", "crashes", 600, "linear", "average_precision roc_auc brier"),
    Cell("cv", "medical", 1_000, "linear", "rmse mae r2"),
    Cell("holdout", "medical", 200, "linear", "rmse mae r2 median_ae pinball(quantile=0.9)"),
    Cell("cv", "incomes", 500, "linear", "rmse mae r2"),
    Cell("cv", "deliveries", 300, "forest", "rmse mae", {}, SLOWEST),
    Cell("nested", "pensions", 400, "threshold", "f1"),
    Cell("cv", "votes", 18_000, "linear", "accuracy roc_auc log_loss", {}, SLOWEST),
    Cell("cv", "hotel", 4_000, "linear", "rmse mae r2"),
    Cell("holdout", "riders", 800, "linear", "rmse mae"),
    Cell("cv", "riders", 800, "linear", "rmse mae"),
    Cell("cv", "broad", 100, "linear", "rmse mae", MANY_FOLDS),
    Cell("cv", "pensions", 500, "linear", LABELS, ONE_RUN),
    Cell("cv", "bumpy", 300, "small tree", "rmse mae", ONE_RUN),
    Cell("bootstrap", "pensions", 400, "linear", "accuracy roc_auc"),
    Cell("bootstrap", "uneven", 250, "small tree", LABELS, FEW_DRAWS),
    Cell("bootstrap", "deliveries", 300, "neighbours", "rmse mae", FEW_DRAWS),
    Cell("cv", "uneven", 400, "linear", "accuracy f1 roc_auc brier", WEIGHTED),
    Cell("holdout", "crashes", 8_000, "linear", f"{RISKS} {COSTS}"),
    Cell("cv", "pensions", 500, "linear", f"{RISKS} recall(fpr=0.1)"),
    Cell("nested", "pensions", 400, "tuned tree", "roc_auc accuracy", BBC),
    Cell("gate", "rival uneven", 200, "small tree", "brier", AUTO),
    Cell("compare", "rival uneven", 250, "small tree", "f1"),
    Cell("change", "pensions", 1_000, "lightgbm", CHANGED, {}, 30),
    Cell("change", "pensions", 500, "small tree", "accuracy f1", {}, SLOWEST),
    Cell("advice", "pensions", 300, "linear", "accuracy"),
]

MARGIN_CELLS = [
    # The tables that the margin was designed on.
    Cell("margin", "credit", 500, "linear", "roc_auc accuracy log_loss", {}, 50),
    Cell("margin", "credit", 500, "small tree", "roc_auc accuracy log_loss", {}, 50),
    Cell("margin", "houses", 500, "linear", "mae rmse", {}, 50),
    Cell("margin", "insured", 1_000, "lightgbm", "roc_auc accuracy log_loss", {}, 15),

    # Those that were set aside.
    Cell("margin", "pensions", 1_000, "linear", "roc_auc accuracy log_loss", {}, SLOWEST),
    Cell("margin", "crashes", 2_000, "linear", "roc_auc log_loss", {}, 50),
    Cell("margin", "pensions", 1_000, "small tree", "roc_auc accuracy f1", {}, 50),
    Cell("margin", "marks", 1_000, "linear", "mae rmse", {}, SLOWEST),
    Cell("margin", "homes", 500, "small tree", "mae rmse", {}, 50),
    Cell("margin", "pensions", 1_000, "lightgbm", "roc_auc accuracy log_loss", {}, 25),
    Cell("margin", "salaries", 500, "forest", "mae rmse", {}, 25),
]

STOPPING_CELLS = [
    Cell("stopping", "balanced", 300, "linear", "roc_auc"),
    Cell("stopping", "curved", 300, "neighbours", "accuracy"),
    Cell("stopping", "wavy", 300, "tree", "rmse"),
    Cell("stopping", "groups", 400, "linear", "mae"),
    Cell("stopping", "houses", 400, "linear", "mae"),
    Cell("stopping", "pensions", 500, "tree", "f1"),
]

HELD_OUT = {"test_size": 0.25}
NINETEEN = {"folds": 3, "repeats": 1, "permutations": 19}
EXPLAINING_CELLS = [
    Cell("gaps", "balanced", 1_000, "linear", "accuracy log_loss"),
    Cell("gaps", "curved", 2_400, "small tree", "accuracy brier", HELD_OUT),
    Cell("gaps", "skewed", 1_600, "linear", "mae rmse", HELD_OUT),
    Cell("gaps", "wavy", 500, "neighbours", "mae"),
    Cell("gaps", "groups", 2_000, "linear", "mae", HELD_OUT),
    Cell("gaps", "series", 1_200, "linear", "mae"),
    Cell("importance", "balanced", 300, "linear", "roc_auc"),
    Cell("importance", "curved", 400, "small tree", "accuracy"),
    Cell("importance", "curved", 1_200, "small tree", "accuracy", HELD_OUT),
    Cell("importance", "gaussian", 200, "linear", "mse"),
    Cell("importance", "gaussian", 800, "linear", "mse", HELD_OUT),
    Cell("importance", "groups", 400, "linear", "mae"),
    Cell("importance", "groups", 1_600, "linear", "mae", HELD_OUT),
    Cell("importance", "traits", 800, "linear", "mse", HELD_OUT),
    Cell("importance", "series", 600, "linear", "mae"),
    Cell("importance", "houses", 600, "linear", "mae"),
    Cell("importance", "wavy", 300, "neighbours", "mae", {"importance": "drop"}),
    Cell("importance", "balanced", 300, "linear", "log_loss", {"importance": "drop"}),
    Cell("slices", "gaussian", 1_500, "linear", "r2"),
    Cell("slices", "heavy", 4_000, "linear", "mse", HELD_OUT),
    Cell("slices", "skewed", 4_000, "linear", "mae", HELD_OUT),
    Cell("slices", "groups", 2_000, "linear", "mse", ONE_RUN),
    Cell("slices", "series", 2_000, "linear", "mae"),
    Cell("slices", "balanced", 6_000, "small tree", "accuracy", HELD_OUT),
    Cell("permutations", "balanced", 60, "linear", "accuracy", NINETEEN),
    Cell("permutations", "curved", 60, "tuned neighbours", "roc_auc", NINETEEN),
    Cell("permutations", "gaussian", 80, "linear", "mae", {**NINETEEN, "weight": "w"}),
    Cell("permutations", "groups", 100, "linear", "mse", NINETEEN),
]
# fmt: on
