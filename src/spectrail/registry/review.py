"""A version beside the champion: all that a reviewer is shown."""

from typing import Any

from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import IntegrityError
from spectrail.registry.books import Books
from spectrail.registry.frozen import read_findings
from spectrail.registry.state import Version
from spectrail.report.review_charts import overlaid_explanations, swap_charts
from spectrail.spectra.difference import difference


def build_review(books: Books, description: dict[str, Any]) -> dict[str, Any]:
    """The context of a review page for the version that `status.describe` returned.

    A damaged version has a message in `damage` and no findings, so that the page can still be
    used to roll it back or retire it.
    """
    state = books.state()
    line = state.line(description["name"])
    version = line.version(description["version"])
    champion_number = description["champion"]
    champion = line.version(champion_number) if champion_number else version
    findings, damage = {}, {}
    for model, each in {str(version): version, str(champion): champion}.items():
        try:
            findings[model] = read_findings(books.frozen(each))
        except IntegrityError as error:
            damage[model] = str(error)
    charts = overlaid_explanations(findings)
    if str(version) in findings:
        charts = swap_charts(findings[str(version)]) + charts
    return {
        "version": description,
        "policy": line.policy,
        "findings": findings,
        "damage": damage,
        "charts": charts,
        "changes": [] if champion is version else _data_changes(books, champion, version),
        "entries": [
            entry
            for entry in state.describe_entries(line.name)
            if version.number in (entry["version"], entry.get("replaced"))
        ],
    }


def _data_changes(books: Books, old: Version, new: Version) -> list[str]:
    hashes = [version.submission["dataset"] for version in (old, new)]
    if hashes[0] == hashes[1]:
        return ["Both were trained from the same dataset version."]
    store = DatasetStore(books.workspace)
    try:
        return difference(*map(store.load_by_hash, hashes)).lines()
    except IntegrityError as error:
        return [f"The datasets differ, and cannot be compared here. {error}"]
