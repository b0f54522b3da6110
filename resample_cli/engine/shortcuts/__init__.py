"""Exact shortcuts: each gives what plain refitting would, and declines whenever in doubt.

A grid shortcut takes estimators that differ in one parameter. For each, it returns a stand-in
per query that holds the answers, or None to have that estimator fitted as usual.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from resample_cli.engine.fitting.split_data import SplitData
from resample_cli.engine.shortcuts import ensembles, linear, neighbours, pruning
from resample_cli.engine.shortcuts.answers import Answers
from resample_cli.records import Component

__all__ = ["Answers", "families", "family_of"]

Solver = Callable[[SplitData, Sequence[Component]], Sequence[Sequence[Answers] | None]]


class Shortcut(NamedTuple):
    parameter: str
    solve: Solver
    # Whether a value may be a fraction, and whether it may be 0.
    takes_fractions: bool = False
    takes_zero: bool = False
    # Whether it needs a dense matrix without gaps, and no weights.
    needs_plain_data: bool = True

    def takes(self, value: object) -> bool:
        if type(value) is int or (type(value) is float and self.takes_fractions):
            return 0 < value < np.inf or (value == 0 and self.takes_zero)
        return False


_PRUNING = Shortcut("ccp_alpha", pruning.grid, takes_fractions=True, takes_zero=True)
_ROUNDS = Shortcut("n_estimators", ensembles.round_prefixes, needs_plain_data=False)
_LIBRARIES = ("sklearn", "lightgbm", "xgboost")
# By the name of the library's own class. A subclass may do anything, so it has no shortcut.
SHORTCUTS = {
    "Ridge": Shortcut("alpha", linear.ridge_path, takes_fractions=True),
    "Lasso": Shortcut("alpha", linear.lasso_path, takes_fractions=True),
    "ElasticNet": Shortcut("alpha", linear.lasso_path, takes_fractions=True),
    "DecisionTreeClassifier": _PRUNING,
    "DecisionTreeRegressor": _PRUNING,
    **dict.fromkeys(("LGBMClassifier", "LGBMRegressor", "XGBClassifier", "XGBRegressor"), _ROUNDS),
    "RandomForestClassifier": Shortcut("n_estimators", ensembles.forest_prefixes),
    "RandomForestRegressor": Shortcut("n_estimators", ensembles.forest_prefixes),
    "ExtraTreesClassifier": Shortcut("n_estimators", ensembles.forest_prefixes),
    "ExtraTreesRegressor": Shortcut("n_estimators", ensembles.forest_prefixes),
    "GradientBoostingClassifier": Shortcut("n_estimators", ensembles.boosting_prefixes),
    "GradientBoostingRegressor": Shortcut("n_estimators", ensembles.boosting_prefixes),
    "HistGradientBoostingClassifier": Shortcut("max_iter", ensembles.boosting_prefixes),
    "HistGradientBoostingRegressor": Shortcut("max_iter", ensembles.boosting_prefixes),
    "KNeighborsClassifier": Shortcut("n_neighbors", neighbours.grid),
    "KNeighborsRegressor": Shortcut("n_neighbors", neighbours.grid),
}


def family_of(estimator: Component) -> tuple[str, str] | None:
    """What estimators have in common that one shortcut may serve. None if none can serve this."""
    name, library = estimator.factory.__name__, estimator.factory.__module__.partition(".")[0]
    if name not in SHORTCUTS or library not in _LIBRARIES or estimator.prototype is not None:
        return None
    others = dict(estimator.params)
    value = others.pop(SHORTCUTS[name].parameter, None)
    plain = all(isinstance(other, str | int | float | None) for other in others.values())
    return (name, repr(sorted(others.items()))) if plain and SHORTCUTS[name].takes(value) else None


def families(
    data: SplitData, estimators: Sequence[Component]
) -> Iterator[tuple[Solver, list[Component]]]:
    """The groups of estimators that one shortcut may serve together."""
    groups: dict[tuple[str, str], list[Component]] = defaultdict(list)
    for estimator in estimators:
        if (family := family_of(estimator)) is not None:
            groups[family].append(estimator)
    found = [(SHORTCUTS[name], group) for (name, _), group in groups.items() if len(group) > 1]
    if not found or data.stopping is not None:
        return
    is_plain = data.weights is None and all(map(_is_plain_matrix, (data.features, *data.queries)))
    for shortcut, group in found:
        if is_plain or not shortcut.needs_plain_data:
            yield shortcut.solve, group


def _is_plain_matrix(data: object) -> bool:
    return type(data) is np.ndarray and data.dtype == np.float64 and bool(np.isfinite(data).all())
