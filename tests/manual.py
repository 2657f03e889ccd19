"""The manual's pages, and the commands and code that they show."""

import functools
import re
import shlex

from markdown_it import MarkdownIt
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@functools.cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page, *languages):
    """The code blocks in these languages. An indented one has the language ""."""
    code = [token for token in _tokens(page) if token.type in ("fence", "code_block")]
    return [token.content for token in code if token.info in languages]


def inline(page, kind):
    """The tokens of this kind within the page's text."""
    return [own for token in _tokens(page) for own in token.children or () if own.type == kind]


def shell_lines(page):
    return "".join(blocks(page, "", "sh")).replace("\\\n", "").splitlines()


def arguments(line):
    """What a line of shell gives to `spectrail`, or None if it does not run that."""
    if not (found := re.match(r"\s*(\w+=\S* +)*(\.venv\S*[/\\])?spectrail( .*|$)", line)):
        return None
    words = shlex.split(found[3], comments=True)
    return words[: next((n for n, w in enumerate(words) if w in ("|", ">", ">>", "&")), None)]
