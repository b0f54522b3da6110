"""A Report as one self-contained HTML page, as a fragment for a notebook, and as SVG figures."""

import base64
import re
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from resample_cli.output.plots import geometry, layout
from resample_cli.output.plots.pictures import COLOURS, Ink
from resample_cli.output.sections.order import for_page, for_terminal
from resample_cli.output.sections.what_was_run import sources_phrase
from resample_cli.output.view import View
from resample_cli.text.printable import printable

# Our flags and commands within a sentence, which must not be broken after their dashes.
_TYPED = re.compile(r"((?<!\S)--[a-z][a-z-]*|`resample [a-z]+`)")
# In characters, each of which may take four of a file name's 255 bytes.
LONGEST_NAME = 60


def _as_text(value: Any) -> Any:
    """Escaping leaves control characters, which could reverse or hide the text after them."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _ink(ink: Ink) -> str:
    return f"ink-{ink % COLOURS if isinstance(ink, int) else ink}"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("resample_cli.output.formats", "templates"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "ink": _ink}
    environment.filters["phrases"] = _TYPED.split
    environment.globals |= {"geometry": geometry, "sources_phrase": sources_phrase}
    return environment


def to_page(view: View, headline: str) -> str:
    template = _templates().get_template("page.html")
    return template.render(report=view.report, question=headline, blocks=for_page(view))


def to_fragment(view: View) -> str:
    """The terminal's tables, and the pictures as images, so that no style reaches the notebook."""
    pictures = [
        (sheet.title, base64.b64encode(_svg(sheet).encode()).decode())
        for sheet in layout.sheets_of(for_page(replace(view, is_verbose=True)))
    ]
    template = _templates().get_template("fragment.html")
    return template.render(blocks=for_terminal(view), pictures=pictures)


def to_figures(view: View) -> dict[str, str]:
    """Each picture of the page as SVG, under a name for its file that is made from its title."""
    figures: dict[str, str] = {}
    for sheet in layout.sheets_of(for_page(view)):
        stem = "-".join(re.findall(r"\w+", sheet.title.lower()))[:LONGEST_NAME]
        names = (f"{stem}-{number}.svg" if number > 1 else f"{stem}.svg" for number in count(1))
        figures[next(name for name in names if name not in figures)] = _svg(sheet)
    return figures


def _svg(sheet: layout.Sheet) -> str:
    template = _templates().get_template("figure.svg")
    return template.render(sheet=sheet, layout=layout, style=_figure_style())


@cache
def _figure_style() -> Markup:
    """The page's marks, with its light colours written out. Few SVG programs know variables."""
    page, marks = (_templates().get_template(name).render() for name in ("page.css", "marks.css"))
    colours = dict(re.findall(r"(--\w+): (#\w+)", page.partition("}")[0]))
    return Markup(re.sub(r"var\((--\w+)\)", lambda match: colours[match[1]], marks))
