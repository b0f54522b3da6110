"""Columns that mark some rows as training rows, or their targets as made by a model."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.data.builder import DatasetBuilder
from resample_cli.records import Dataset
from resample_cli.records.suspects import MarkedRows
from resample_cli.tables.cells import Table

_TRAINING = re.compile(r"(?i)train(ing)?")
_SIDE = re.compile(r"(?i)train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval|hold-?out")
# A column of yes and no. A bare `train` may be a vehicle.
_FLAG = re.compile(r"(?i)(is|in)[ _.-]?(?P<side>train(ing)?|hold-?out|test)([ _.-]?set)?")
# Other columns that may tell the training rows from up to so many sets of rows, and their words.
MOST_SIDES = 3
_MAY_NAME_SIDES = re.compile(
    r"(?i)in[ _.-]?sample|hold-?out|data[ _.-]?set|split|sample|partition|source|file|subset"
)
_HAS_TRAINING = re.compile(r"(?i)(?<![a-z])(train(ing)?|trn|development)(?![a-z])")
# `is_test` may also mark a few test accounts, or one half of an experiment.
TEST_SHARES = 0.1, 0.4
_YES, _NO = ("true", "yes", "1", "1.0"), ("false", "no", "0", "0.0")
# A column that may say where a target came from, and the words for a model.
_OF_TARGETS = re.compile(r"(?i)label|annotat|truth|target|source")
_GUESSED = re.compile(r"(?i)model|auto|pseudo|predict|imputed")
# A column that says no where nobody has checked the target.
_CHECKED = re.compile(r"(?i)review|verif|check|audit|confirm|human|manual")
# So many first values of a column are searched for those words.
SEARCHED_VALUES = 20


def training_rows(
    builder: DatasetBuilder, dataset: Dataset, names: list[str]
) -> Iterator[MarkedRows]:
    for name in names:
        if flag := _FLAG.fullmatch(name):
            cells = builder.cells_at(name, np.arange(len(dataset))).astype(str).str.strip()
            answers = _YES if _TRAINING.fullmatch(flag["side"]) else _NO
            is_training = cells.str.lower().isin(answers).to_numpy()
            is_split = flag["side"].lower() != "test" or (
                TEST_SHARES[0] <= 1 - is_training.mean() <= TEST_SHARES[1]
            )
            if is_training.any() and cells.str.lower().isin(_YES + _NO).all():
                word = cells.iloc[int(is_training.argmax())]
                yield MarkedRows(name, word, is_training, is_sure=is_split)
        elif name.lower() in ("fold", "test_fold") and builder.table.holds_numbers(name):
            # Some write −1 for the rows that only train, and others for the final test.
            is_apart = (builder.cells_at(name, np.arange(len(dataset))) == -1).to_numpy()
            if is_apart.any():
                yield MarkedRows(name, "-1", is_apart, is_sure=False)
        elif _SIDE.fullmatch(str(builder.table.frame[name].iloc[0]).strip()):
            codes, words = pd.factorize(builder.cells_at(name, np.arange(len(dataset))))
            texts = [str(word).strip() for word in words]
            training = [code for code, text in enumerate(texts) if _TRAINING.fullmatch(text)]
            if training and all(map(_SIDE.fullmatch, texts)):
                yield MarkedRows(name, texts[training[0]], np.isin(codes, training))
        elif _MAY_NAME_SIDES.fullmatch(name):
            yield from _possible_training_rows(builder, dataset, name)


def _possible_training_rows(
    builder: DatasetBuilder, dataset: Dataset, name: str
) -> Iterator[MarkedRows]:
    """Such as `source` = data/train.csv, or `in_sample` = True. The results must differ too."""
    codes, words = pd.factorize(builder.cells_at(name, np.arange(len(dataset))))
    if not 1 < len(words) <= MOST_SIDES:
        return
    answers = _YES if name.lower().startswith("in") else _NO if "hold" in name.lower() else ()
    for code, word in enumerate(map(str, words)):
        if word.strip().lower() in answers or _HAS_TRAINING.search(word):
            yield MarkedRows(name, word, codes == code, is_sure=False)


def marks_training_rows(table: Table, name: str) -> bool:
    """Whether a column such as `split` has the word train."""
    column = table.frame[name]
    if not _SIDE.fullmatch(str(column.iloc[0]).strip()):
        return False
    return any(_TRAINING.fullmatch(str(word).strip()) for word in column.unique())


def guessed_targets(
    builder: DatasetBuilder, dataset: Dataset, names: list[str]
) -> Iterator[MarkedRows]:
    for name in (name for name in names if _OF_TARGETS.search(name) or _CHECKED.search(name)):
        codes, words = pd.factorize(builder.cells_at(name, np.arange(len(dataset))))
        for code, word in enumerate(map(str, words[:SEARCHED_VALUES])):
            answer = word.strip().lower()
            is_unchecked = answer in _NO and len(words) == 2 and _CHECKED.search(name)
            if is_unchecked or _GUESSED.search(name if answer in _YES else word):
                yield MarkedRows(name, word, codes == code)
