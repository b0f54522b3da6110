"""A model that needs only Python: the mean target of the k nearest training rows.

Usage: python3 neighbours.py TRAIN TEST OUT K
"""

import csv
import math
import statistics
import sys
from pathlib import Path


def rows_of(path: str) -> list[list[float]]:
    with Path(path).open(encoding="utf-8") as file:
        _header, *rows = csv.reader(file)
    return [[float(cell) for cell in row] for row in rows]


train_path, test_path, out_path, k = sys.argv[1:]
# The target is the last column of the training rows. The test rows have none.
training = rows_of(train_path)
with Path(out_path).open("w", encoding="utf-8") as out:
    print("prediction", file=out)
    for features in rows_of(test_path):
        nearest = sorted(training, key=lambda row: math.dist(row[:-1], features))[: int(k)]
        print(statistics.mean(row[-1] for row in nearest), file=out)
