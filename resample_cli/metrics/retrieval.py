"""The formulas of ranked lists. Tied documents get the mean over their orders."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from resample_cli.records import Floats, Ints, Mask


def _places(codes: Ints) -> Ints:
    """Where each of these sorted codes stands among its like, from 0."""
    sizes = np.bincount(codes)
    return np.asarray(np.arange(len(codes)) - (np.cumsum(sizes) - sizes)[codes])


@dataclass(frozen=True, eq=False)
class Rankings:
    """The lists of `count` queries, one after another, each from its best document down."""

    count: int
    queries: Ints
    grades: Floats
    # Whether each document has the query and the score of the one before.
    is_tied: Mask
    # Every judged document, retrieved or not, in any order.
    judged_queries: Ints
    judged_grades: Floats

    @classmethod
    def by_score(cls, queries: Ints, grades: Floats, scores: Floats) -> Self:
        """For a table, in which every document is both judged and retrieved."""
        order = np.lexsort((-scores, queries))
        queries, grades, scores = queries[order], grades[order], scores[order]
        is_tied = np.append(False, (queries[1:] == queries[:-1]) & (scores[1:] == scores[:-1]))
        return cls(int(queries[-1]) + 1, queries, grades, is_tied, queries, grades)

    @cached_property
    def ranks(self) -> Ints:
        return _places(self.queries) + 1

    @cached_property
    def relevant(self) -> Floats:
        """How many relevant documents each query has."""
        return np.bincount(self.judged_queries, self.judged_grades > 0, self.count).astype(float)

    def total(self, values: Floats, ranks: Ints, queries: Ints, k: float) -> Floats:
        return np.bincount(queries, values * (ranks <= k), self.count).astype(float)

    @cached_property
    def hits(self) -> "_Hits":
        ties = np.cumsum(~self.is_tied) - 1
        sizes, relevant = np.bincount(ties), np.bincount(ties, self.grades > 0)
        lines = np.flatnonzero(relevant[ties])
        queries, own = self.queries[lines], ties[lines]
        earlier = (np.cumsum(relevant) - relevant)[own]
        found = np.bincount(self.queries, self.grades > 0)
        return _Hits(
            queries,
            self.ranks[lines],
            self.grades[lines],
            own,
            lines - (np.cumsum(sizes) - sizes)[own],
            sizes[own],
            relevant[own],
            earlier - (np.cumsum(found) - found)[queries],
        )


@dataclass(frozen=True, eq=False)
class _Hits:
    """The ranks at which a relevant document may stand. One that is not tied is a tie of size 1."""

    queries: Ints
    ranks: Ints
    grades: Floats
    ties: Ints
    # Of each rank's tie: the rank's place in it from 0, its size, and its relevant documents.
    place: Ints
    size: Ints
    relevant: Floats
    # The relevant documents above that tie.
    above: Floats


def _share(part: Floats, whole: Floats) -> Floats:
    """A query with nothing relevant scores 0."""
    return np.asarray(part / np.where(whole > 0, whole, 1.0))


def _sum(lists: Rankings, values: Floats, k: float) -> Floats:
    return lists.total(values, lists.hits.ranks, lists.hits.queries, k)


def ndcg(lists: Rankings, k: float = np.inf, gain: str = "linear") -> Floats:
    def gains(grades: Floats) -> Floats:
        grades = np.maximum(grades, 0.0)
        return grades if gain == "linear" else np.asarray(np.exp2(grades) - 1)

    hits, is_relevant = lists.hits, lists.judged_grades > 0
    expected = np.bincount(hits.ties, gains(hits.grades))[hits.ties] / hits.size
    queries, grades = lists.judged_queries[is_relevant], lists.judged_grades[is_relevant]
    best = np.lexsort((-grades, queries))
    ranks = _places(queries[best]) + 1
    ideal = lists.total(gains(grades[best]) / np.log2(ranks + 1), ranks, queries[best], k)
    return np.minimum(_share(_sum(lists, expected / np.log2(hits.ranks + 1), k), ideal), 1.0)


def precision(lists: Rankings, k: float) -> Floats:
    return _sum(lists, lists.hits.relevant / lists.hits.size, k) / k


def recall(lists: Rankings, k: float) -> Floats:
    return _share(_sum(lists, lists.hits.relevant / lists.hits.size, k), lists.relevant)


def average_precision(lists: Rankings, k: float = np.inf) -> Floats:
    hits = lists.hits
    # Given a relevant document at this rank, how many of its tie's others are above it.
    others = hits.place * (hits.relevant - 1) / np.maximum(hits.size - 1, 1)
    precisions = (hits.above + others + 1) / hits.ranks
    return _share(_sum(lists, precisions * hits.relevant / hits.size, k), lists.relevant)


def _chance_of_first(hits: _Hits) -> Floats:
    """That the first relevant document is at each rank: C(n − place − 1, r − 1)/C(n, r)."""

    def log_choices(n: Ints, r: Floats) -> Floats:
        return np.asarray(-np.log(n + 1) - special.betaln(np.maximum(n - r, 0) + 1, r + 1))

    below, others = hits.size - hits.place - 1, hits.relevant - 1
    chances = np.exp(log_choices(below, others) - log_choices(hits.size, hits.relevant))
    return np.where((hits.above == 0) & (below >= others), chances, 0.0)


def reciprocal_rank(lists: Rankings, k: float = np.inf) -> Floats:
    return _sum(lists, _chance_of_first(lists.hits) / lists.hits.ranks, k)


def success(lists: Rankings, k: float) -> Floats:
    return np.minimum(_sum(lists, _chance_of_first(lists.hits), k), 1.0)
