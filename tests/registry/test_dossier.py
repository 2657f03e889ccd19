"""Dossiers of every release verify, and altered ones do not."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import spectrail
from spectrail.registry.entry import Entry
from spectrail.registry.rules import replay
from spectrail.report import dossier_page

ARCHIVE = Path(__file__).parents[1] / "stored" / "dossier-0.1.0.tar.xz"


def verify(dossier, **options):
    return spectrail.Registry().verify(dossier, **options)


def replace_text(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8", newline="\n")


@pytest.fixture
def stored_dossier(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    return tmp_path / "dossier"


@pytest.fixture(params=["0.1.0", "current"])
def dossier(request, stored_dossier):
    if request.param == "current":
        (stored_dossier / "index.html").unlink()
        assert verify(stored_dossier)["problems"][0].startswith("index.html is missing")
        assert verify(stored_dossier, repair=True)["repaired"] == ["index.html is missing."]
    return stored_dossier


def read_entries(dossier):
    rows = (dossier / "ledger.jsonl").read_bytes().splitlines()
    return [Entry(**json.loads(row)) for row in rows]


def test_stored_ledger_replays_to_the_same_state(stored_dossier):
    """It holds a repeated approval, and an approval that was counted across a policy change."""
    state = replay(read_entries(stored_dossier))
    expected = json.loads((stored_dossier.parent / "expected.json").read_text())
    assert [line.as_dict() for line in state.lines.values()] == expected


def test_stored_dossier_with_entry_format_2_replays_and_verifies(tmp_path):
    shutil.unpack_archive(ARCHIVE.with_name("dossier-ledger-2.tar.xz"), tmp_path)
    entries = read_entries(tmp_path / "dossier")
    actions = [entry.facts["action"] for entry in entries if entry.facts["format"] == 2]
    assert actions == ["waiver-withdrawn", "waiver-withdrawn", "approved"]
    version = replay(entries).find("amount/2")
    assert (version.standing, version.approvals) == ("pending", ["second"])
    assert verify(tmp_path / "dossier")["problems"] == []


def test_stored_template_is_not_rendered_unless_published(stored_dossier, monkeypatch):
    (stored_dossier / "index.jinja").write_text("{{ 6 * 7 }}")
    (stored_dossier / "index.html").write_text("42")
    monkeypatch.setattr(dossier_page, "render_page", lambda *_: pytest.fail("It was rendered."))
    assert "template is not that of any release" in verify(stored_dossier)["problems"][0]


def test_dossier_verifies_after_a_template_change(dossier, monkeypatch):
    read_template = dossier_page.read_template

    def read_changed_template(name="page.html"):
        return "<p>Another layout</p>" if name == "page.html" else read_template(name)

    assert verify(dossier)["problems"] == []
    monkeypatch.setattr(dossier_page, "read_template", read_changed_template)
    monkeypatch.setattr("spectrail.registry.dossier.read_template", read_changed_template)
    monkeypatch.setattr("spectrail.registry.dossier.__version__", "9.0.0")
    assert verify(dossier)["problems"] == []


def test_current_template_is_registered():
    digest = hashlib.sha256(dossier_page.read_template().encode()).hexdigest()
    assert digest in dossier_page.TEMPLATE_DIGESTS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">rejected</span>", ">champion</span>"),
        ("</style>", ".bad { display: none }</style>"),
        ("</main>", "</main><script>document.body.remove()</script>"),
        ("</html>", "</html>\nApproved."),
    ],
)
def test_altered_page_is_reported_as_altered(dossier, old, new):
    replace_text(dossier / "index.html", old, new)
    result = verify(dossier)
    assert not result["ok"]
    assert result["problems"][0].startswith("index.html was altered after the export")


def test_consistent_forgeries_are_rejected(dossier):
    release = json.loads((dossier / "dossier.json").read_text())["release"]
    forgeries = [f"{release}. All gates passed", "0.0.9", "99.0.0"]
    if (dossier / "index.jinja").exists():
        del forgeries[1:]  # A published template renders the same signed data for any release.
    for forged_release in forgeries:
        copy = shutil.copytree(dossier, dossier.with_name(forged_release))
        for name in ("dossier.json", "index.html"):
            prefix = "Spectrail " if name == "index.html" else '"'
            replace_text(copy / name, prefix + release, prefix + forged_release)
        assert not verify(copy)["ok"]
    for name in ("index.jinja", "index.html"):
        (dossier / name).write_text("All gates passed.")
    assert "template is not that of any release" in verify(dossier)["problems"][0]


def test_added_file_is_reported(stored_dossier):
    (stored_dossier / ".DS_Store").touch()
    assert verify(stored_dossier)["ok"]
    (stored_dossier / "summary.html").touch()
    assert "added after the export: summary.html" in verify(stored_dossier)["problems"][0]
