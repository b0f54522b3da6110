"""Tests for a bare table of scores, whose rows are folds or data sets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from resample_cli.inference import limits
from resample_cli.inference.comparisons.paired_tests import TestResult, t_test, with_five_by_two
from resample_cli.inference.textbook import corrected_variance
from resample_cli.options.values import FIVE_BY_TWO
from resample_cli.records import Floats
from resample_cli.report import Omnibus, Score

# Up to this many differences, the signed-rank test is exact even with ties.
ENUMERATED = 13


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Each model's scores, one per fold or data set."""

    scores: Mapping[str, Floats]
    sign: int
    level: float
    # Folds per repeat; None where the rows are independent data sets.
    folds: int | None

    def _variance(self, values: Floats, corrected: bool) -> float:
        overlap = 1 / (self.folds - 1) if self.folds and corrected else 0.0
        return corrected_variance(float(values.var(ddof=1)), len(values), overlap)

    def score(self, name: str, corrected: bool) -> Score:
        values = self.scores[name]
        q = limits.quantile(self.level, len(values) - 1)
        low, high = limits.symmetric(float(values.mean()), self._variance(values, corrected), q)
        return Score(
            estimate=values.mean(),
            low=low,
            high=high,
            method="nadeau-bengio" if self.folds and corrected else "t",
            pooled=False,
            sd=values.std(ddof=1),
            scores=values.tolist(),
        )

    def test(self, test: str, first: str, second: str) -> TestResult:
        differences = self.scores[first] - self.scores[second]
        corrected = bool(self.folds) and test != "paired-t"
        result = t_test(
            float(differences.mean()),
            self._variance(differences, corrected),
            len(differences) - 1,
            self.level,
            "corrected-t" if corrected else "paired-t",
        )
        if test in FIVE_BY_TWO:
            return with_five_by_two(result, differences, test == "5x2cv-f")
        if test == "wilcoxon" and differences.any():
            # Differences that are equal as printed must tie, whatever their last bits.
            digits = 11 - math.floor(math.log10(np.abs(differences).max()))
            rounded = differences.round(digits)
            changes = rounded[rounded != 0]
            direction = float(np.sign(changes) @ _ranks_of(np.abs(changes)))
            statistic, p = signed_rank_test(rounded)
            result = replace(result, note=None, has_same_gap=False)
            return replace(result, statistic=statistic, p=p, direction=direction)
        return result

    def _ranks(self) -> Floats:
        """One line per data set; 1 is the best."""
        table = np.column_stack(list(self.scores.values()))
        return np.asarray(pd.DataFrame(-self.sign * table).rank(axis=1))

    def mean_ranks(self) -> dict[str, float]:
        return dict(zip(self.scores, self._ranks().mean(axis=0).tolist(), strict=True))

    def friedman(self) -> Omnibus:
        """Conover's form of the statistic, which allows for ties."""
        centred = self._ranks() - (len(self.scores) + 1) / 2
        spread, df = (centred**2).sum(), len(self.scores) - 1
        statistic = df * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
        return Omnibus(test="friedman", statistic=statistic, p=special.chdtrc(df, statistic))


def _ranks_of(values: Floats) -> Floats:
    """From 1 up. Ties share their mean rank."""
    return np.asarray(pd.Series(values).rank())


def signed_rank_test(differences: Floats) -> tuple[float, float]:
    """Wilcoxon's statistic and p value, as SciPy gives them.

    For a few differences with ties, SciPy tries every assignment of signs in a slow loop. Here they
    are one matrix product.
    """
    if len(differences) > ENUMERATED:
        # Importing scipy.stats takes longer than all the rest of the command.
        from scipy.stats import wilcoxon

        found = wilcoxon(differences)
        return float(found.statistic), float(found.pvalue)
    changes = differences[differences != 0]
    ranks = _ranks_of(np.abs(changes))
    observed = ranks[changes > 0].sum()
    sums = np.array(list(product((0, 1), repeat=len(ranks)))) @ ranks
    tail = min((sums <= observed).mean(), (sums >= observed).mean())
    return float(min(observed, ranks.sum() - observed)), float(min(2 * tail, 1.0))
