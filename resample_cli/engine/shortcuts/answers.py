"""A stand-in for a fitted estimator, whose answers to one query are already known."""

from typing import Any

from numpy.typing import NDArray


class Answers:
    def __init__(self, classes: NDArray[Any] | None = None, **answers: NDArray[Any]) -> None:
        """`answers` are named after the methods that would give them, such as `predict`."""
        if classes is not None:
            self.classes_ = classes
        for method, answer in answers.items():
            setattr(self, method, lambda _, answer=answer: answer)

    @classmethod
    def of_votes(cls, classes: NDArray[Any], shares: NDArray[Any]) -> "Answers":
        return cls(classes, predict=classes[shares.argmax(axis=1)], predict_proba=shares)
