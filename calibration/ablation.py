"""What the cell that each rule names looks like without that rule."""

import sys

from calibration import replay, store
from calibration.cells import Cell
from calibration.parts import PARTS
from calibration.summary import Coverage, summarise
from calibration.tables import about, percent, table
from resample_cli.inference.reach import LIMIT_RULES
from resample_cli.inference.variance import OF_A_DIFFERENCE, OF_A_SCORE

RULES = list(dict.fromkeys((*OF_A_SCORE, *OF_A_DIFFERENCE, *LIMIT_RULES)))
CELLS = {cell.name: cell for cells in PARTS.values() for cell in cells}


def _replayed(cell: Cell, of: str, without: list[str]) -> Coverage | None:
    """None where no interval is left, or the next rule needs what was never computed."""
    runs = (run for piece in store.pieces_of(cell, sys.maxsize) for run in piece.read()["runs"])
    records = [record for run in runs for record in run if record["of"] == of]
    try:
        (line,) = summarise([(cell, [replay.replayed(one, without) for one in records])]).coverages
    except AttributeError:
        return None
    return line if line.width is not None and line.width > 0 else None


def _figures(line: Coverage | None) -> str:
    return "no interval" if line is None else f"{percent(line.covered)}; {line.excess or 0:.2f}"


def rules_table() -> str:
    rows = []
    for rule in RULES:
        name, _, of = rule.cell.rpartition(": ")
        command, data, learner = about(CELLS[name])
        lines = (_replayed(CELLS[name], of, without) for without in ([], [rule.name]))
        cell = "; ".join(filter(None, [command, data, learner, of]))
        rows.append([f"`{rule.name}`", cell, *map(_figures, lines)])
    return table(["Rule", "The cell that needs it", "With it", "Without"], 2, rows)
