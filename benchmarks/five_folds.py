"""The script that people really write: `cross_val_score` on five folds, with no interval.

Run as `five_folds.py MODEL FILE JOBS`.
"""

import json
import sys
from typing import Any

from peers import load
from sklearn.model_selection import cross_val_score


def estimator(name: str) -> Any:
    if name == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression()
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

    return {"forest": RandomForestClassifier, "boosting": HistGradientBoostingClassifier}[name]()


if __name__ == "__main__":
    name, file, jobs = sys.argv[1:]
    features, target, model = load(file, estimator(name))
    scores = cross_val_score(model, features, target, cv=5, scoring="roc_auc", n_jobs=int(jobs))
    print(json.dumps({"roc_auc": scores.tolist()}))
