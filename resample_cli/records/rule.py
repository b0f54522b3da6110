"""A gate's rule."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

HOLDS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Term:
    """What a rule is about: a metric, perhaps of one model or one subgroup, or a statistic."""

    # The name of a metric, or of a bootstrapped statistic.
    measure: str
    model: str | None = None
    subgroup: tuple[str, str] | None = None
    # For the largest difference between any two subgroups: their column.
    gap: str | None = None

    @property
    def column(self) -> str | None:
        """The column of its subgroups, if it has any."""
        return self.subgroup[0] if self.subgroup else self.gap


@dataclass(frozen=True)
class Rule:
    """`left OPERATOR factor × right + bound`. Without `right`, the bound is a plain threshold."""

    text: str
    left: Term
    operator: str
    right: Term | None
    bound: float
    where: str = ""
    factor: float = 1.0
    # For a two-sided rule: the operator and the threshold of its upper side.
    upper: tuple[str, float] | None = None
    # Whether it is one of those that a * stands for.
    is_of_every_subgroup: bool = False

    @property
    def terms(self) -> list[Term]:
        return [self.left] if self.right is None else [self.left, self.right]

    @property
    def subject(self) -> str | None:
        """The model that it judges: `new`, on whichever side, and otherwise the one on its left."""
        names = [term.model or "" for term in self.terms]
        new = (name for name in names if name.casefold().partition(".")[0] == "new")
        return next(new, self.left.model)

    @property
    def is_fixed_bound(self) -> bool:
        return self.right is None and self.left.gap is None

    def is_a_bound_for(self, relative: "Rule") -> bool:
        """Whether it is a fixed bound on that rule's subject, in all the rows of that rule."""
        if not self.is_fixed_bound or self.subject != relative.subject:
            return False
        return self.is_of_every_subgroup or self.left.subgroup in (None, relative.left.subgroup)

    def backs_up(self, relative: "Rule") -> bool:
        """Whether it is such a bound, on that rule's own metric."""
        return self.is_a_bound_for(relative) and self.left.measure == relative.left.measure

    @property
    def is_of_two_subgroups(self) -> bool:
        return self.right is not None and self.left.subgroup != self.right.subgroup

    @property
    def is_of_two_models(self) -> bool:
        return self.right is not None and not self.is_of_two_subgroups

    @property
    def sides(self) -> list[tuple[str, float]]:
        """Each operator, with its bound."""
        return [(self.operator, self.bound), *([self.upper] if self.upper else [])]

    def holds(self, scores: Sequence[float | None]) -> bool:
        """Whether it is true of these values of its terms. It is not, if one is undefined."""
        left, right = (*scores, 0.0)[:2]
        if left is None or right is None:
            return False
        return all(HOLDS[sign](left - self.factor * right, bound) for sign, bound in self.sides)
