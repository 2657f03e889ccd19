"""A dossier's page, rendered identically by every later release.

No one signs the page, so it is verified by rendering the signed data again. The template for that
is stored in the dossier, and is used only if a release has published its digest. It has no access
to the filters, templates, styles or plotting library of other pages.
"""

import hashlib
import re
from importlib import resources
from itertools import zip_longest
from typing import Any

import jinja2

from spectrail.errors import IntegrityError

#: The SHA-256 of each dossier/page.html that has been released. Never remove one.
TEMPLATE_DIGESTS = frozenset(
    {
        "65c7b9d7fdf124f9309c1b0a2e7c8a167c7fe83e2db77a6b7d982a9f1990b551",
    }
)
#: The releases that stored no template. Their page is base.html with a stylesheet of this SHA-256.
_STYLESHEET_DIGESTS = {
    "0.1.0": "ae609174b48eb322512139b606f306186c7dd6c3971226be886f1fd06647bfba",
    "0.2.0": "793afb74fb34041d62140fff07c84541ff4a70b8279f2cc4ad125e05e748cb8d",
}


def read_template(name: str = "page.html") -> str:
    return (resources.files(__package__) / "templates" / "dossier" / name).read_text("utf-8")


def render_page(template: str, context: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(read_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(template).render(context)


def check_page(page: bytes, template: bytes | None, context: dict[str, Any]) -> None:
    """Raise IntegrityError unless `page` is what `context["release"]` renders from `context`."""
    release = context["release"]
    if template is not None:
        if hashlib.sha256(template).hexdigest() not in TEMPLATE_DIGESTS:
            raise IntegrityError("its template is not that of any release")
        expected = render_page(template.decode(), context)
    elif release in _STYLESHEET_DIGESTS:
        stylesheet = re.split(b"</?style>", page + b"<style>")[1]
        if hashlib.sha256(stylesheet).hexdigest() != _STYLESHEET_DIGESTS[release]:
            raise IntegrityError(f"its stylesheet is not that of Spectrail {release}")
        context = context | {"stylesheet": stylesheet.decode()}
        expected = render_page(read_template("base.html"), context)
    else:
        raise IntegrityError("its template is missing")
    lines = zip_longest(page.splitlines(True), expected.encode().splitlines(True))
    for number, (actual_line, expected_line) in enumerate(lines, start=1):
        if actual_line != expected_line:
            raise IntegrityError(f"line {number} differs from what Spectrail {release} writes")
