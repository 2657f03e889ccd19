"""A directory that shows a model's whole history, and verifies with no workspace and no network."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from spectrail.errors import InputError, IntegrityError, listing
from spectrail.files import parse_json, read_json, staged, write_json, write_text
from spectrail.registry.audit import outcome, problems_of
from spectrail.registry.books import Books, check_checkpoint
from spectrail.registry.entry import Entry
from spectrail.registry.frozen import check_frozen, read_findings
from spectrail.registry.rules import replay
from spectrail.registry.state import Line, State, Version
from spectrail.report.dossier_page import check_page, read_template, render_page
from spectrail.version import __version__

CONTENTS, PAGE, _LEDGER, _TEMPLATE = "dossier.json", "index.html", "ledger.jsonl", "index.jinja"
_FROZEN = "frozen"
_FORMAT = 1
#: What file managers add to a directory that has been opened.
_SYSTEM_FILES = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
_RELEASE = re.compile(r"(\d+)\.(\d+)\.(\d+)((a|b|rc|\.dev|\.post)\d+)*", re.ASCII)


def _select_lines(state: State, name: str | None) -> list[Line]:
    return [state.line(name)] if name else list(state.lines.values())


def _select_versions(state: State, name: str | None) -> list[Version]:
    return [version for line in _select_lines(state, name) for version in line.versions]


def _build_context(state: State, name: str | None, directory: Path, release: str) -> dict[str, Any]:
    """The page's data, all of it signed. Stored templates read it, so keys may only be added."""

    def describe_version(version: Version) -> dict[str, Any]:
        footing = {"gates_footing": version.gates_entry["footing"]}
        return version.as_dict() | state.describe_approvals(version) | footing

    return {
        "lines": [
            line.as_dict() | {"versions": list(map(describe_version, line.versions))}
            for line in _select_lines(state, name)
        ],
        "findings": {
            version.digest: read_findings(directory / _FROZEN / version.digest)
            for version in _select_versions(state, name)
        },
        "entries": state.describe_entries(),
        "checkpoint": state.checkpoint,
        "release": release,
    }


def _write_page(state: State, name: str | None, directory: Path) -> None:
    template = read_template()
    page = render_page(template, _build_context(state, name, directory, __version__))
    write_text(directory / _TEMPLATE, template)
    write_text(directory / PAGE, page)
    contents = {"format": _FORMAT, "release": __version__, "name": name}
    write_json(directory / CONTENTS, {**contents, "checkpoint": state.checkpoint})


def write_dossier(books: Books, name: str | None, out: Path) -> dict[str, Any]:
    """The ledger is always whole, since a part of a chain proves nothing."""
    if out.exists():
        raise InputError(f"{out} already exists. Name a new folder.")
    if not (state := books.state()).entries:
        raise InputError(f"{books.workspace.address} has no ledger.")
    with staged(out) as draft:
        for version in _select_versions(state, name):
            shutil.copytree(
                books.frozen(version), draft / _FROZEN / version.digest, dirs_exist_ok=True
            )
        rows = (json.dumps({"body": e.body, "signature": e.signature}) for e in state.entries)
        write_text(draft / _LEDGER, "\n".join(rows) + "\n")
        _write_page(state, name, draft)
    return {"dossier": str(out), "page": str(out / PAGE), "entries": len(state.entries)}


def verify_dossier(
    directory: Path, checkpoint: dict[str, Any] | None, repair: bool = False
) -> dict[str, Any]:
    """With `repair`, a page that fails is written again, provided that everything else passes."""
    if not (directory / CONTENTS).is_file():
        raise InputError(f"{directory} is not a dossier: it has no {CONTENTS}.")
    try:
        contents = read_json(directory / CONTENTS)
        if contents["format"] != _FORMAT:
            raise IntegrityError(
                f"{CONTENTS} names another format than {_FORMAT}. Upgrade Spectrail."
            )
        rows = (directory / _LEDGER).read_bytes().splitlines()
        state = replay([Entry(**parse_json(row, _LEDGER)) for row in rows])
        check_checkpoint(state, contents["checkpoint"], CONTENTS)
        if contents["checkpoint"] != state.checkpoint:
            raise IntegrityError(f"The ledger has more entries than {CONTENTS} records.")
        versions = _select_versions(state, contents["name"])
        problems = problems_of(
            state, versions, lambda v: check_frozen(directory / _FROZEN / v.digest, v), checkpoint
        )
        if added := _list_added_files(directory, versions):
            problems.append(f"These files were added after the export: {listing(added)}.")
        repaired = []
        if not problems and (problem := _find_page_problem(state, contents, directory)):
            if repair:
                _write_page(state, contents["name"], directory)
                repaired.append(problem)
            else:
                problems.append(
                    f"{problem} The ledger and the models are sound, and --repair writes the "
                    "page again from them."
                )
        return outcome(state, problems) | {"release": contents["release"], "repaired": repaired}
    except (IntegrityError, ValueError, LookupError, TypeError, OSError) as error:
        return {"ok": False, "problems": [f"{directory}: {error}"], "entries": 0}


def _list_added_files(directory: Path, versions: list[Version]) -> list[str]:
    """Files outside the frozen versions, whose digests cover their own."""
    expected = {CONTENTS, PAGE, _LEDGER, _TEMPLATE, _FROZEN}
    expected |= {f"{_FROZEN}/{version.digest}" for version in versions}
    paths = [*directory.iterdir(), *directory.glob(f"{_FROZEN}/*")]
    names = {
        path.relative_to(directory).as_posix()
        for path in paths
        if not _SYSTEM_FILES.fullmatch(path.name)
    }
    return sorted(names - expected)


def _parse_release(release: str) -> tuple[int, ...]:
    if not (match := _RELEASE.fullmatch(release)):
        raise IntegrityError(f"{CONTENTS} was altered: {release[:40]!r} is not a release.")
    return tuple(map(int, match.groups()[:3]))


def _find_page_problem(state: State, contents: dict[str, Any], directory: Path) -> str | None:
    release = contents["release"]
    is_newer = _parse_release(release) > _parse_release(__version__)
    if not (directory / PAGE).exists():
        return f"{PAGE} is missing."
    template_path = directory / _TEMPLATE
    template = template_path.read_bytes() if template_path.exists() else None
    context = _build_context(state, contents["name"], directory, release)
    try:
        check_page((directory / PAGE).read_bytes(), template, context)
    except IntegrityError as error:
        if is_newer:
            return (
                f"{PAGE} cannot be verified: {CONTENTS} names Spectrail {release}, and this is "
                f"{__version__}. Upgrade Spectrail, and verify it again."
            )
        return f"{PAGE} was altered after the export: {error}."
    return None
