"""Self-contained HTML pages. Whatever a template is given is escaped, so it stays text."""

import re

from dtype_conformance.display.console import printable
from dtype_conformance.display.words import plural


def render_page(package: str, template: str, **context: object) -> str:
    """Render a template from the package's `templates` folder. It may extend "page.html"."""
    # Most runs write no page, and need not wait for this import.
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plural": plural, "printable": printable, "prose": _with_code}
    return environment.get_template(template).render(context)


def _visible(value: object) -> object:
    """Spell out control characters, which could hide or reverse the text around them."""
    return printable(value) if type(value) is str else value


def _with_code(text: str) -> object:
    """What stands between backticks is set as code. All of it is escaped first."""
    from markupsafe import Markup, escape

    escaped = str(escape(printable(text)))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped))
