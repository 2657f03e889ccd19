"""A signature binds to the state that was shown, and that state is current."""

import shutil

import pytest
from click.testing import CliRunner
from lab import Lab, passphrase

from spectrail import InputError, RefusedError
from spectrail.cli import cli
from spectrail.report.gate_words import entry_subject

pytestmark = pytest.mark.usefixtures("unmirrored")


@pytest.fixture(scope="module")
def populated_lab(founded_lab, tmp_path_factory):
    """a/1 is superseded, a/2 the champion, and a/3 pending."""
    root = shutil.copytree(founded_lab.root, tmp_path_factory.mktemp("signing") / "workspace")
    lab = Lab(root, founded_lab.runs)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("spectrail.registry.operations.mirror", lambda books: [])
        lab.promote()
        lab.promote("equal")
        lab.author.submit(lab.runs["good"], "a")
    return lab


@pytest.fixture
def lab(populated_lab, tmp_path):
    return Lab(shutil.copytree(populated_lab.root, tmp_path / "workspace"), populated_lab.runs)


@pytest.mark.slow
def test_stale_revision_is_refused_by_every_action(lab):
    registry = lab.second
    lab.author.set_policy("a", {"rmse_margin": 0.5}, "First proposal.")
    revisions = {key: registry.describe(key)["revision"] for key in ("a/1", "a/3", "a/policy")}
    lab.approver.rollback("a", "It drifts.")
    lab.author.set_policy("a", {"rmse_margin": 0.9}, "Second proposal.")
    entry_count = len(registry.log()["entries"])
    for action, reference, *arguments in [
        ("retire", "a/1"),
        ("approve", "a/3"),
        ("reject", "a/3"),
        ("waive", "a/3", "champion"),
        ("withdraw_waiver", "a/3", "champion"),
        ("approve", "a/policy"),
        ("reject", "a/policy"),
    ]:
        with pytest.raises(RefusedError, match="changed since it was shown"):
            getattr(registry, action)(reference, *arguments, "No.", revision=revisions[reference])
    with pytest.raises(RefusedError, match="changed since it was shown"):
        registry.set_policy("a", {}, "No.", revisions["a/policy"])
    assert len(registry.log()["entries"]) == entry_count


@pytest.mark.slow
def test_cli_rollback_binds_to_the_champion_shown_at_the_prompt(lab, monkeypatch):
    def promote_during_prompt(variable, prompt):
        if lab.champion() == 2:
            lab.approver.approve("a/3", "Sound.")
        return passphrase("second")

    monkeypatch.setattr("spectrail.cli.signing._secret", promote_during_prompt)
    arguments = ["registry", "rollback", "a", "--as", "second", "--reason", "It drifts."]
    result = CliRunner().invoke(cli, arguments)
    assert isinstance(result.exception, RefusedError)
    assert "withdraw a/2 permanently, and restore a/1" in result.stderr
    assert lab.champion() == 3
    assert CliRunner().invoke(cli, arguments).stdout == "a/2 is champion.\n"


def test_cli_policy_signs_the_content_shown_at_the_prompt(lab, monkeypatch, tmp_path):
    def edit_during_prompt(variable, prompt):
        policy_path.write_text("most_rmse: 0.1")
        return passphrase("author")

    lab.author.set_policy("a", {"rmse_margin": 0.5}, "A wider margin.")
    policy_path = tmp_path / "policy.yaml"
    policy_path.write_text("most_rmse: 0.5")
    monkeypatch.setattr("spectrail.cli.signing._secret", edit_during_prompt)
    arguments = ["a", str(policy_path), "--as", "author", "--reason", "A limit."]
    result = CliRunner().invoke(cli, ["registry", "policy", *arguments])
    assert "most_rmse: null -> 0.5" in result.stderr
    assert "discards the open proposal of author: A wider margin." in result.stderr
    assert lab.author.policy("a")["policy"]["most_rmse"] == 0.5


def test_cli_does_not_offer_the_rollback_target_for_another_action(lab):
    result = CliRunner().invoke(cli, ["registry", "retire", "a", "--as", "second", "--reason", "x"])
    assert "should be NAME/VERSION" in str(result.exception)
    assert "a/1" not in result.stderr


def test_queue_follows_the_policy_and_a_waiver_can_be_withdrawn(lab, monkeypatch):
    def get_status():
        version = lab.author.models("a")["versions"][2]
        return version["state"], version["blocking"]

    lab.author.set_policy("a", {"most_rmse": 1e-5}, "The method's limit.")
    assert get_status() == ("blocked", ["limits"])
    lab.second.waive("a/3", "limits", "Acceptable.")
    assert get_status() == ("pending", [])
    with pytest.raises(RefusedError, match='takes the role "approver"'):
        lab.author.withdraw_waiver("a/3", "limits", "A mistake.")
    with pytest.raises(InputError, match='no waiver of "leakage"'):
        lab.approver.withdraw_waiver("a/3", "leakage", "A mistake.")
    monkeypatch.setenv("SPECTRAIL_PASSPHRASE", passphrase("approver"))
    arguments = ["a/3", "--gate", "limits", "--as", "approver", "--reason", "A mistake."]
    result = CliRunner().invoke(cli, ["registry", "withdraw-waiver", *arguments])
    assert "a/3 is blocked by the gates: limits" in result.stdout
    with pytest.raises(RefusedError, match="limits: RMSE"):
        lab.approver.approve("a/3", "Sound.")
    assert lab.author.verify()["ok"]


def test_queue_follows_the_champion_and_the_history(lab):
    lab.approver.rollback("a", "It drifts.")
    gates = {gate["name"]: gate for gate in lab.author.describe("a/3")["gates"]}
    assert "a/1" in gates["champion"]["detail"]
    lab.author.submit(lab.runs["good"], "a")
    lab.approver.reject("a/4", "The same model as a/3.")
    assert lab.author.describe("a/3")["blocking"] == ["history"]


def test_approvals_are_counted_once_and_lapse_with_the_champion(lab):
    lab.author.set_policy("a", {"approvals": 2}, "Regulated.")
    lab.approver.approve("a/3", "Yes.")
    with pytest.raises(RefusedError, match=r"already approved a/3\. It has 1 of 2"):
        lab.approver.approve("a/3", "Yes again.")
    assert "1 of 2 (approver)" in CliRunner().invoke(cli, ["registry", "list"]).stdout
    lab.second.rollback("a", "It drifts.")
    assert lab.second.approve("a/3", "Yes.")["valid_approvals"] == ["second"]
    assert lab.approver.approve("a/3", "Against a/1 too.")["state"] == "champion"
    assert lab.author.verify()["ok"]


def test_damaged_champion_is_shown_and_rolled_back(lab, tmp_path):
    champion = lab.author.describe("a@champion")
    (lab.root / "registry" / "frozen" / champion["digest"] / "findings.json").write_text("")
    for reference in ("a/1", "a/2", "a/3"):
        lab.author.review(reference, tmp_path / "review.html")
        assert "The files of a/2 are missing" in (tmp_path / "review.html").read_text("utf-8")
    assert lab.approver.rollback("a", "Damaged.", champion["revision"])["state"] == "champion"
    assert entry_subject(lab.author.log("a")["entries"][-1]) == "a/2, restoring a/1"
    lab.author.review("a/2", tmp_path / "review.html")
    assert "<b>rolled-back</b> a/2, restoring a/1" in (tmp_path / "review.html").read_text("utf-8")
