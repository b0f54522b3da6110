"""Users' text, made safe to show."""

import re
import unicodedata


def printable(text: str) -> str:
    """Control characters as visible escapes, so that they can move no cursor and end no line."""
    if text.isprintable():
        return text
    return "".join(
        character.encode("unicode_escape").decode() if _is_control(character) else character
        for character in text
    )


def _is_control(character: str) -> bool:
    # The two joiners are part of the spelling of several scripts, and of emoji.
    category = unicodedata.category(character)
    return (category[0] == "C" or category in ("Zl", "Zp")) and character not in "\u200c\u200d"


def without_ci_commands(text: str) -> str:
    """Whole lines for a CI log, with a backslash in whatever the runner would take for a command.

    GitHub obeys a line that starts with ::, and ##[ anywhere. Azure obeys ##vso[.
    """
    text = re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", text)
    return re.sub(r"##(vso)?\[", r"##\1\\[", text)
