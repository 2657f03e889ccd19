"""What the manual and `--help` name exists. test_manual_examples.py runs their examples."""

import functools
import re

import click
import pytest
from manual import PAGES, arguments, blocks, inline, shell_lines
from support import ROOT

from spectrail.api.simulating import as_design
from spectrail.cli import cli
from spectrail.study.settings_file import parse_yaml, validate
from spectrail.study.spec import Study

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
OPTION = re.compile(r"(?<!\S)--[a-z][\w-]*")
VARIABLE = re.compile(r"\bSPECTRAIL_\w+")


def leaves(command=cli, path=()):
    if not isinstance(command, click.Group):
        return {path: command}
    return {
        k: v for name, c in command.commands.items() for k, v in leaves(c, (*path, name)).items()
    }


def parse(words, whole):
    """Raises for an unknown command or option and, if `whole`, for anything that is missing."""
    command = cli
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        assert words[0] in command.commands, f"There is no command {words[0]}."
        command, words = command.commands[words[0]], words[1:]
    known = {"-h", "--help", *(o for p in command.params for o in (*p.opts, *p.secondary_opts))}
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known
    if whole and not {"--help", "--version"} & set(words):
        try:
            command.make_context("spectrail", list(words))
        except click.BadParameter as error:
            if "does not exist" not in error.message:
                raise


@functools.cache
def text_of(*patterns):
    paths = [path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()]
    return "".join(path.read_text("utf-8") for path in paths if "__pycache__" not in path.parts)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", leaves(), ids=" ".join)
def test_a_command_has_an_example_and_the_common_options(path):
    command = leaves()[path]
    examples = [words for line in command.help.splitlines() if (words := arguments(line))]
    assert any(tuple(words[: len(path)]) == path for words in examples)
    for words in examples:
        parse(words, whole=True)
    assert {"--json", "--workspace"} <= {name for each in command.params for name in each.opts}
    assert re.search(rf"(spectrail |`){path[0]}\b", text_of("README.md", "docs/*.md"))


@every_page
def test_links(page):
    targets = [token.attrs["href"] for token in inline(page, "link_open")]
    for target in targets + [token.attrs["src"] for token in inline(page, "image")]:
        if not target.startswith("https://"):
            file, _, anchor = target.partition("#")
            assert (path := page.parent / file if file else page).exists()
            assert not anchor or anchor in anchors(path)
    assert page.parent == ROOT or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_commands():
    parsed_count = 0
    for page in PAGES:
        spans = [token.content for token in inline(page, "code_inline")]
        for whole, lines in ((True, shell_lines(page)), (False, spans)):
            for words in filter(None, map(arguments, lines)):
                parse(words, whole)
                parsed_count += 1
    assert parsed_count > len(leaves())


def find_unknown_options(page_text, spans):
    """Options in spans that neither spectrail nor a program named on the same page defines."""
    known = {o for c in leaves().values() for p in c.params for o in (*p.opts, *p.secondary_opts)}
    known |= {"--help"}
    for script in re.findall(r"benchmarks/\w+\.py", page_text):
        known |= set(re.findall(r'add_argument\(\s*"(--[\w-]+)"', text_of(script)))
    if "MLflow" in page_text:
        known |= {"--env-manager"}
    return {o for span in spans if span.startswith("--") for o in OPTION.findall(span)} - known


def find_unknown_variables(text):
    source = text_of("src/**/*.py", "benchmarks/*.py", "infra/**/*", "services/**/*")
    known = set(VARIABLE.findall(source + text_of("tests/support.py")))
    return set(VARIABLE.findall(text)) - known


def test_part_of_an_option_or_variable_is_unknown():
    spans = ["--target fat", "--targ", "--id none --shuffle", "--env-manager"]
    assert find_unknown_options("", spans) == {"--targ", "--shuffle", "--env-manager"}
    assert find_unknown_variables("$SPECTRAIL_USER $SPECTRAIL_USE") == {"SPECTRAIL_USE"}


@every_page
def test_options_variables_targets_and_files(page):
    spans = [token.content for token in inline(page, "code_inline")]
    code = "\n".join([*spans, *shell_lines(page)])
    assert find_unknown_options(page.read_text("utf-8"), spans) == set()
    assert find_unknown_variables(code) == set()
    for target in re.findall(r"(?m)^make ([a-z-]+)", code):
        assert f"\n{target}:" in text_of("Makefile")
    folders = "benchmarks|infra|pipelines|scripts|services|src|tests"
    for path in re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.-]*\.(?:py|yaml|zip)", code):
        assert (ROOT / path).exists() or "NAME" in path


@pytest.mark.parametrize("name", ["study-reference", "explanation-scores", "libs-physics"])
def test_study_files_and_designs(name):
    content, *_ = (parse_yaml(text, name) for text in blocks(ROOT / f"docs/{name}.md", "yaml"))
    assert validate(Study, content, name).target if "data" in content else as_design(content).parts
