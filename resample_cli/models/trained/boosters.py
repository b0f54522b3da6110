"""LightGBM, XGBoost and CatBoost: their own files, and what their records say of the columns."""

import importlib
import json
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from resample_cli.errors import InputError
from resample_cli.models.trained.expected import NEVER_SEEN, CellsOf, Expected, Sources
from resample_cli.text.phrases import listing, quoted


def load_lightgbm(path: str) -> Any:
    # Its parser needs plain line feeds, which git may have changed.
    text = Path(path).read_text(encoding="utf-8")
    if "end of trees" not in text:
        # LightGBM would end the whole process.
        raise ValueError("its list of trees has no end")
    return importlib.import_module("lightgbm").Booster(model_str=text)


def load_xgboost(path: str) -> Any:
    """A file that a scikit-learn class wrote goes back into one, which stops at its best round."""
    xgboost = importlib.import_module("xgboost")
    booster = xgboost.Booster(model_file=path)
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if kind not in ("classifier", "regressor", "ranker"):
        return booster
    model = getattr(xgboost, f"XGB{kind.capitalize()}")()
    model.load_model(path)
    return model.set_params(enable_categorical=True)


def load_catboost(path: str) -> Any:
    catboost = importlib.import_module("catboost")
    has_classes = len(catboost.CatBoost().load_model(path).classes_) > 0
    model = catboost.CatBoostClassifier() if has_classes else catboost.CatBoostRegressor()
    return model.load_model(path)


def of_catboost(model: Any, sources: Sources, _: CellsOf) -> dict[int, Expected]:
    """It keeps only hashes of its categories, and it refuses a gap that was not filled."""
    positions = [*model.get_cat_feature_indices(), *model.get_text_feature_indices()]
    return dict.fromkeys(
        positions, Expected(is_text=True, gaps=(NEVER_SEEN, "nan", "", "NA", "None"))
    )


def of_xgboost(model: Any, sources: Sources, _: CellsOf) -> dict[int, Expected]:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    positions = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not positions or booster.feature_names is None:
        return {}
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
    if not stored:
        raise InputError(
            "The model does not know which category each of its codes stands for.",
            "Train it with XGBoost 3.1 or later, or load it through a function that encodes the "
            "columns.",
        )
    return {at: Expected(_xgboost_categories(stored[at]), as_category=True) for at in positions}


def _xgboost_categories(stored: dict[str, Any]) -> list[Any]:
    """Numbers are listed. Words are one run of bytes, with the place at which each starts."""
    if "offsets" not in stored:
        return list(stored["values"])
    content = bytes(value % 256 for value in stored.get("utf8_bytes") or stored["values"])
    if "values" in stored and not content.isascii():
        raise InputError(
            "This version of XGBoost does not keep a category with letters beyond ASCII whole, so "
            "the model cannot say which it learned.",
            "Load it through a function that gives the column its categories, as in training.",
        )
    return [content[start:end].decode() for start, end in pairwise(stored["offsets"])]


def of_lightgbm(model: Any, sources: Sources, cells_of: CellsOf) -> dict[int, Expected]:
    """It lists the categories of pandas' categorical columns in order, but not which those were.

    So each list goes to a column whose recorded range of codes fits it, and whose cells match it.
    """
    booster = getattr(model, "booster_", model)
    lists = booster.pandas_categorical or []
    if not lists or not any(sources):
        return {}
    header = booster.model_to_string(num_iteration=1)
    ranges = re.findall(r"(?m)^feature_infos=(.*)", header)[0].split()
    # By the position of the last column so far: the best fit, its positions, and any rival's.
    best: dict[int, tuple[float, list[int], list[int]]] = {-1: (0.0, [], [])}
    for categories in lists:
        fits = {
            at: _fit(categories, ranges[at], cells_of(name) if name else ())
            for at, name in enumerate(sources)
            if _may_be_codes(ranges[at], len(categories))
        }
        ends = {at: [one for last, one in best.items() if last < at] for at in fits}
        best = {at: _best(own, fits[at], [at]) for at, own in ends.items() if own}
    if not best:
        return {}
    _, positions, rival = _best(list(best.values()), 0.0, [])
    if rival and any(own != list(range(len(own))) for own in lists):
        names = [quoted(sources[at]) for at in sorted({*positions} ^ {*rival})]
        raise InputError(
            f"The model does not say which of {listing(names)} it had as categories.",
            "Load it through a function that gives the columns their types, as in training.",
        )
    return {at: Expected(own, as_category=True) for at, own in zip(positions, lists, strict=True)}


def _best(
    ways: Sequence[tuple[float, list[int], list[int]]], fit: float, more: list[int]
) -> tuple[float, list[int], list[int]]:
    """The best of these ways, made longer. One that is just as good becomes its rival."""
    (total, positions, rival), *others = sorted(ways, key=lambda way: -way[0])
    if others and others[0][0] > total - 1e-9:
        rival = others[0][1]
    return total + fit, [*positions, *more], rival and [*rival, *more]


def _may_be_codes(recorded: str, count: int) -> bool:
    """`recorded` is `[lowest:highest]`, a list such as `-1:2:0`, or `none` for an unused column."""
    values = [] if recorded == "none" else map(float, recorded.strip("[]").split(":"))
    return all(value.is_integer() and -1 <= value < count for value in values)


def _fit(categories: Sequence[Any], recorded: str, cells: Sequence[str]) -> float:
    """The share of the cells that are these categories, and a bonus for each further sign."""
    known = {str(one).removesuffix(".0") for one in categories}
    share = sum(cell.removesuffix(".0") in known for cell in cells) / max(len(cells), 1)
    has_words = any(re.search(r"[^\d.,eE+-]", cell) for cell in cells)
    is_split_as_categories = recorded[0] != "[" and recorded != "none"
    return share + 0.5 * has_words + 0.25 * is_split_as_categories
