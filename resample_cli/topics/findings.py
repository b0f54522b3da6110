"""The warnings, from the table of codes."""

from resample_cli.report import Code
from resample_cli.topics.reference import Reference, Topic

EFFECTS = {
    "stop": "A stop ends the run with exit 2, since going on would be a guess.",
    "doubt": "The rules that it affects cannot pass: exit 1, and no model is saved.",
    "note": "A note changes nothing, except under --strict.",
}

WARNINGS = Topic(
    f"{' '.join(EFFECTS.values())} `--ignore CODE` accepts a finding, and `--ignore CODE:COLUMN` "
    "accepts it for one column.",
    [
        Reference(
            f"{level.capitalize()}s",
            ("Code", "Set off by", "What to do"),
            [(f"`{one}`", one.set_off_by, one.what_to_do) for one in Code if one.level == level],
        )
        for level in EFFECTS
    ],
    "warnings.md",
)


def of_code(code: Code) -> Topic:
    rows = [
        ("Set off by", code.set_off_by),
        ("What to do", code.what_to_do),
        (
            "To accept it",
            f"The flag that its message names: `--ignore {code}`, with `:COLUMN` where it "
            "is about one column",
        ),
    ]
    opening = f"{code} is a {code.level}. {EFFECTS[code.level]}"
    return Topic(opening, [Reference("", ("", ""), rows)], WARNINGS.page)
