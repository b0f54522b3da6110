"""The bootstrap and the jackknife of a test set, as weights on its rows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from resample_cli.metrics.scorers import Scorer
from resample_cli.records import JACKKNIFE_PARTS, Floats, Ints

DRAWS = 2_000
# A chunk of about this many weights stays in the processor's cache.
CHUNK = 2**17
KEPT_WEIGHTS = 2**25


def _generate(units: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    rng = np.random.default_rng(seed)
    step = max(1, CHUNK // units)
    for start in range(0, DRAWS, step):
        count = min(step, DRAWS - start)
        drawn = rng.integers(0, units, (count, units))
        drawn += np.arange(count)[:, None] * units
        counts = np.bincount(drawn.ravel(), minlength=count * units)
        yield counts.astype(np.uint8).reshape(count, units)


@lru_cache(maxsize=2)
def _kept(units: int, seed: int) -> list[NDArray[np.uint8]]:
    return list(_generate(units, seed))


def unit_weights(units: int, seed: int) -> Iterator[Floats]:
    """How often each unit is in each draw. Every metric and model gets the same draws."""
    small = units * DRAWS <= KEPT_WEIGHTS
    return (chunk.astype(float) for chunk in (_kept if small else _generate)(units, seed))


def unit_count(units: Ints | None, rows: int) -> int:
    return rows if units is None else int(units.max()) + 1


def _scores(scorer: Scorer, units: Ints | None, chunks: Iterable[Floats]) -> Floats:
    if units is None:
        return np.concatenate([scorer.weighted(chunk) for chunk in chunks])
    step = max(1, CHUNK // len(units))
    pieces = (chunk[i : i + step] for chunk in chunks for i in range(0, len(chunk), step))
    return np.concatenate([scorer.weighted(piece[:, units]) for piece in pieces])


def bootstrap(scorer: Scorer, units: Ints | None, seed: int) -> Floats:
    """The score in each draw where it is defined. `units` groups the rows."""
    scores = _scores(scorer, units, unit_weights(unit_count(units, scorer.size), seed))
    return scores[np.isfinite(scores)]


def jackknife(scorer: Scorer, units: Ints | None) -> Floats:
    parts = (np.arange(scorer.size) if units is None else units) % JACKKNIFE_PARTS
    scores = _scores(scorer, parts, [1 - np.eye(parts.max() + 1)])
    return scores[np.isfinite(scores)]
