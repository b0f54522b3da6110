"""The cells of long tails, drifting series, groups and weights. Most compare two models."""

from calibration.cells import USUAL, Cell

LOSSES, BOUNDED = "rmse mae r2 pinball(quantile=0.9)", "accuracy roc_auc"
HELD_OUT = {"test_size": 0.25}
WEIGHTED = {"weight": "w"}

LONG_TAILED = (
    "wages", "medical", "houses", "diamonds", "incomes", "heavy", "lognormal",
    "spending", "family incomes", "delays", "doctors", "borrowers", "budgets", "homes", "salaries",
)  # fmt: skip
NEAR_GAUSSIAN = ("gaussian", "marks", "birth weights", "test scores")
# Their errors have a kurtosis of 7 to 15.
MODERATE = ("skewed", "lognormal", "t5", "diamonds", "salaries")
# With the rows of one sample.
SERIES = {
    "demand": 2_000, "births": 1_000, "riders": 800, "sunspots": 400, "index": 500, "returns": 200,
    "calls": 1_000, "shares": 500, "river": 300, "weather": 1_000, "gold": 300, "volume": 600,
    "dax": 300, "sterling": 600, "heat": 800,
}  # fmt: skip
CLASS_SERIES = {"demand rises": 1_000, "sunspots rise": 400, "calls rise": 600, "river rises": 300}
RIVALS = {
    "rival classes": 300, "rival rare": 600, "rival faint": 400, "rival uneven": 1_000,
    "rival thirds": 300, "rival quarter": 800,
}  # fmt: skip
STEADY = ("steady", "mild series", "series")
# The setups with the most wrong passes get more runs: by population, rows, and whether held out.
WORST, MANY = {("family incomes", 800, True), ("spending", 8_000, True), ("gold", 300, False)}, 600


def _pair(population: str, rows: int, metrics: str, **options: object) -> Cell:
    runs = MANY if (population, rows, bool(options)) in WORST else USUAL
    return Cell("pair", population, rows, "linear", metrics, options, runs)


def _both_plans(population: str, rows: int, metrics: str) -> list[Cell]:
    return [_pair(population, rows, metrics, **HELD_OUT), _pair(population, rows, metrics)]


def _rankings(queries: int) -> list[Cell]:
    """The queries have 10 rows on average, or 80 for the viewers."""
    of_clicks = "ndcg(k=5) map mrr success(k=1)"
    return [
        _pair("clicks", 4 * 10 * queries, of_clicks, **HELD_OUT),
        _pair("clicks", 10 * queries, of_clicks, repeats=1),
        _pair("viewers", 80 * queries, "ndcg(k=10)", repeats=1),
    ]


# By the case that they are evidence for.
CASES = {
    "Long tails": [
        *(_pair(name, n, LOSSES, **HELD_OUT) for name in LONG_TAILED for n in (200, 800, 8_000)),
        *(_pair(name, 500, LOSSES, repeats=1) for name in LONG_TAILED),
    ],
    "Near-Gaussian targets": [
        _pair(name, rows, LOSSES, **HELD_OUT) for name in NEAR_GAUSSIAN for rows in (200, 800)
    ],
    "Moderate tails, 10,000 test rows": [
        Cell("score", name, 10_000, "linear", "rmse mae r2") for name in MODERATE
    ],
    "Real series, values": [
        *(cell for name, rows in SERIES.items() for cell in _both_plans(name, rows, "rmse mae r2")),
        *(_pair(name, SERIES[name], "rmse mae", folds=12) for name in ("births", "weather")),
    ],
    "Real series, classes": [
        cell for name, rows in CLASS_SERIES.items() for cell in _both_plans(name, rows, BOUNDED)
    ],
    "Series without drift": [
        *(cell for name in STEADY for cell in _both_plans(name, 500, "rmse mae")),
        *_both_plans("class series", 500, BOUNDED),
    ],
    "A few dominant groups": [
        _pair("hotel", 4_000, "rmse mae", repeats=1),
        _pair("lopsided groups", 1_200, "rmse mae", repeats=1),
        _pair("destinations", 8_000, "rmse mae", **HELD_OUT),
    ],
    "Very uneven weights": [
        _pair(name, rows, "rmse mae", **WEIGHTED, **plan)
        for name in ("weights 1", "weights 2", "weights 3")
        for rows, plan in ((1_600, HELD_OUT), (400, {"repeats": 1}))
    ],
    "Large groups that agree": [
        Cell("score", "centres", rows, "linear", "accuracy roc_auc brier")
        for rows in (3_000, 6_000)
    ],
    "Groups with one label each": [
        Cell("score", name, 1_000, "linear", "accuracy roc_auc brier")
        for name in ("patients", "clear patients")
    ],
    "Rankings, 25 queries": _rankings(25),
    "Rankings, 200 queries": _rankings(200),
    "Real panels": [
        Cell("backtest", name, series, "", "mase rmsse winkler(level=0.8)", {"folds": folds})
        for name in ("home sales", "employment", "air times", "cigarettes")
        for series, folds in ((10, 8), (25, 1), (25, 8))
    ],
    "Equally good models": [
        Cell("equals", name, rows, learner, "accuracy f1")
        for name, rows in RIVALS.items()
        for learner in ("linear", "small tree")
    ],
}
HARD_CELLS = [cell for cells in CASES.values() for cell in cells]
