"""The subgroups that a rule names, matched to those of the data."""

from dataclasses import replace

from resample_cli.data import labels
from resample_cli.errors import InputError
from resample_cli.options.names import Name, find
from resample_cli.records import Categories, Dataset, Rule, Term
from resample_cli.text.phrases import folded, quoted

EVERY = "*"


def with_known_subgroups(term: Term, dataset: Dataset, where: str) -> Term:
    """The term with its column and its value spelt as the data have them. A * is left as it is."""
    if term.column is None:
        return term
    column = _column(term.column, dataset, where)
    if term.subgroup is None:
        if len(column.occurring) < 2:
            raise InputError(
                f"{quoted(column.name)} has only one subgroup, so there is no gap.",
                "Name a column with two or more values.",
                where,
            )
        return replace(term, gap=column.name)
    value = term.subgroup[1]
    if value != EVERY and value not in column.occurring:
        problem = f"The subgroup is empty: no row has {{}} in {quoted(column.name)}."
        value = column.name_of(labels.find_level(Name(value, where), column, problem))
    return replace(term, subgroup=(column.name, value))


def _column(name: str, dataset: Dataset, where: str) -> Categories:
    """The names of bins and crosses are kept without the spaces that were typed in them."""
    tight = {"".join(folded(known).split()): known for known in dataset.subgroups}
    if name not in dataset.subgroups:
        name = tight.get("".join(folded(name).split()), name)
    problem = "The two sides of a rule must be subgroups of one column, but one has {}."
    return dataset.subgroups[find(Name(name, where), dataset.subgroups, problem)]


def for_each_subgroup(rule: Rule, dataset: Dataset) -> list[Rule]:
    """One rule for each subgroup that a * stands for, unless * is a real value of the column."""
    if rule.left.subgroup is None:
        return [rule]
    column = dataset.subgroups[rule.left.subgroup[0]]
    named = {term.subgroup[1] for term in rule.terms if term.subgroup}
    if EVERY not in named or EVERY in column.names:
        return [rule]

    def at(term: Term, value: str) -> Term:
        is_open = term.subgroup == (column.name, EVERY)
        return replace(term, subgroup=(column.name, value)) if is_open else term

    # Against one subgroup, * means each of the others.
    values = [value for value in column.occurring if value not in named]
    if not values:
        raise InputError(
            f"{quoted(column.name)} has only one subgroup, so there is no other to compare.",
            "Name a column with two or more values.",
            rule.where,
        )
    return [
        replace(
            rule,
            left=at(rule.left, value),
            right=rule.right and at(rule.right, value),
            is_of_every_subgroup=True,
        )
        for value in values
    ]
