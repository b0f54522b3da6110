"""The parts of the study. Each has a file of results, and can be run by itself."""

from calibration.cells import CELLS, EXPLAINING_CELLS, MARGIN_CELLS, PRACTICE_CELLS, STOPPING_CELLS
from calibration.hard_cells import HARD_CELLS

PARTS = {
    "hard": HARD_CELLS,
    "practice": PRACTICE_CELLS,
    "results": CELLS,
    "stopping": STOPPING_CELLS,
    "margins": MARGIN_CELLS,
    "explanations": EXPLAINING_CELLS,
}
