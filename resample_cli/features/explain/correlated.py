"""The warning that columns which say much the same hide one another's importance."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from resample_cli.records import Categories, Finding, Floats, Ints, SliceColumn
from resample_cli.report import Code
from resample_cli.text.phrases import counted, listing, quoted

STRONG = 0.8
# These are enough to tell a strong association.
ROWS, LEVELS = 2_000, 10
# The associations of this many columns with all others are in memory at a time.
BLOCK = 200


def correlated_warnings(columns: Sequence[SliceColumn], rows: Ints) -> Iterator[Finding]:
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), ROWS)).astype(int)]
    bases = {column.name: _basis(column, rows) for column in columns}
    bases = {name: basis for name, basis in bases.items() if basis.shape[1]}
    if len(bases) < 2:
        return
    names, links = np.array(list(bases)), _links(list(bases.values()))
    _, clusters = connected_components(links, directed=False)
    sizes = np.bincount(clusters)
    sets = [names[clusters == cluster].tolist() for cluster in np.flatnonzero(sizes > 1)]
    if sets:
        shown = "; ".join(listing(map(quoted, members), 5) for members in sets[:4])
        more = f"; and {counted(len(sets) - 4, 'more set')}" if len(sets) > 4 else ""
        yield Finding(
            Code.CORRELATED_COLUMNS,
            f"These columns say much the same: {shown}{more}. One can stand in for "
            "another, so each may look less important than they are together. To measure a set, "
            "`compare` the model with one that drops all of it.",
        )


def _basis(column: SliceColumn, rows: Ints) -> Floats:
    """Orthonormal vectors that span a column's ranks, or the indicators of its common labels."""
    if isinstance(column.values, Categories):
        codes = column.values.codes[rows]
        counts = np.bincount(codes)
        common = np.argsort(-counts, kind="stable")[:LEVELS]
        vectors = (codes[:, None] == common[counts[common] >= 5]).astype(float)
    else:
        ranks = pd.Series(column.values[rows]).rank()
        vectors = ranks.fillna((ranks.count() + 1) / 2).to_numpy()[:, None]
    basis, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return np.asarray(basis[:, lengths > 1e-8])


def _links(bases: Sequence[Floats]) -> sparse.csr_array:
    """Which pairs are strongly associated, and more so than any of so many would be by chance.

    The measure is Spearman's r for two numeric columns, Cramér's V for two of labels, and the
    correlation ratio for one of each.
    """
    widths = np.array([basis.shape[1] for basis in bases])
    starts, everything = np.cumsum(widths) - widths, np.hstack(bases)
    chance = 0.01 / (len(bases) * (len(bases) - 1) / 2)
    blocks = []
    for first in range(0, len(bases), BLOCK):
        own = slice(first, first + BLOCK)
        products = np.hstack(bases[own]).T @ everything
        squares = np.add.reduceat(products**2, starts, axis=1)
        squares = np.add.reduceat(squares, starts[own] - starts[first], axis=0)
        is_strong = squares >= STRONG**2 * np.minimum(widths[own, None], widths)
        df = (widths[own, None] * widths)[is_strong]
        is_strong[is_strong] = special.chdtrc(df, len(everything) * squares[is_strong]) < chance
        blocks.append(sparse.csr_array(is_strong))
    return sparse.vstack(blocks, format="csr")
