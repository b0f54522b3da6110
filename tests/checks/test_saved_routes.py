"""What blocks a model that is run here also blocks it by way of a file or a revision."""

import pytest
from harness import classes, report, run, write

NO_WORSE = "--require 'new.roc_auc >= old.roc_auc - 0.02'"


def blocked_by(line):
    result = run(f"{line} --format json")
    assert result.code in (0, 1), result.err
    return report(line, result.code)["gates"][-1].get("blocked_by", [])


@pytest.mark.parametrize(("factor", "codes"), [(0.1, ["model-differs"]), (1, [])])
def test_labels_that_have_collapsed_in_a_saved_file(factor, codes):
    classes(2000)
    write(
        "team.py",
        f"""
        import numpy as np
        from sklearn.linear_model import LogisticRegression

        class Timid(LogisticRegression):
            def predict_proba(self, X):
                risks = super().predict_proba(X)[:, 1] * {factor}
                return np.column_stack([1 - risks, risks])

            def predict(self, X):
                return self.classes_[self.predict_proba(X).argmax(axis=1)]
        """,
    )
    for model, file in (("LogisticRegression", "main.csv"), ("team.Timid", "branch.csv")):
        report(f"holdout data.csv {model} --target y --positive yes --predictions {file}")
    assert blocked_by(f"score old=main.csv new=branch.csv {NO_WORSE}") == codes
    assert blocked_by("score branch.csv --require 'roc_auc >= 0.8'") == codes
