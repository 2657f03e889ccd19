"""The life of a version, and who may sign what."""

import shutil

import pytest
from lab import Lab, account, passphrase
from support import cli, mixtures

import spectrail
from spectrail import InputError, RefusedError
from spectrail.registry.policy import Policy

pytestmark = pytest.mark.usefixtures("unmirrored")


def states(lab):
    return [version["state"] for version in lab.author.models("a")["versions"]]


@pytest.mark.slow
def test_promote_roll_back_and_retire(lab):
    assert lab.promote()["state"] == "champion"
    lab.promote("equal")
    assert states(lab) == ["superseded", "champion"]
    assert spectrail.predict("a@champion", mixtures(2)).model == "a/2"
    lab.second.rollback("a", "It drifts.")
    assert states(lab) == ["champion", "rolled back"]
    with pytest.raises(RefusedError, match="a/2 is rolled back"):
        lab.second.rollback("a/2", "Back again.")
    lab.second.retire("a/1", "Its instrument is gone.")
    with pytest.raises(InputError, match="a has no champion"):
        spectrail.load("a@champion")
    assert spectrail.predict("a/1", mixtures(2)).notes == ["a/1 is retired."]


def test_deleting_the_run_loses_nothing(lab):
    before = spectrail.predict(lab.runs["good"], mixtures(3)).values
    lab.author.submit(lab.runs["good"], "a")
    for folder in ("runs", "mlartifacts"):
        shutil.rmtree(lab.root / folder)
    lab.approver.approve("a/1", "Sound.")
    assert spectrail.predict("a@champion", mixtures(3)).values == before


def test_self_approval_a_wrong_passphrase_and_a_missing_role_are_refused(lab):
    lab.approver.submit(lab.runs["good"], "a")
    for registry, message in (
        (lab.approver, "someone else must approve"),
        (lab.author, 'takes the role "approver"'),
        (spectrail.Registry(lab.root, "second", "guess"), "passphrase is wrong"),
        (lab.nobody, "passphrase is wrong"),
    ):
        with pytest.raises(RefusedError, match=message):
            registry.approve("a/1", "Sound.")
    with pytest.raises(InputError, match="Give a reason"):
        lab.second.approve("a/1", " ")
    with pytest.raises(RefusedError, match="has the digest"):
        lab.second.approve("a/1", "Sound.", digest="not this")
    with pytest.raises(RefusedError, match='takes the role "admin"'):
        lab.approver.add_person("friend", "anything", "approver")
    assert states(lab) == ["pending"]


@pytest.mark.slow
def test_a_waiver_takes_an_approver_who_is_not_the_author(lab):
    lab.promote()
    blocking = lab.approver.submit(lab.runs["poor"], "a")["blocking"]
    assert "champion" in blocking
    with pytest.raises(RefusedError, match="blocked by"):
        lab.second.approve("a/2", "Never mind.")
    with pytest.raises(RefusedError, match="cannot waive"):
        lab.approver.waive("a/2", "champion", "Mine.")
    with pytest.raises(InputError, match="does not block"):
        lab.second.waive("a/2", "leakage", "Just in case.")
    for gate in blocking:
        lab.second.waive("a/2", gate, "It is simpler.")
    approved = lab.second.approve("a/2", "As agreed.")
    assert approved["state"] == "champion"
    assert {g["name"] for g in approved["gates"] if g["waived_by"] == "second"} == set(blocking)


def test_gates_are_measured_against_the_champion_and_policy_of_the_moment(lab):
    lab.author.submit(lab.runs["equal"], "a")
    lab.author.set_policy("a", {"most_rmse": 1e-5}, "The method's limit.")
    with pytest.raises(RefusedError, match="limits: RMSE"):
        lab.approver.approve("a/1", "It passed before.")


@pytest.mark.slow
def test_a_waiver_lapses_with_its_policy_and_its_signer(lab):
    lab.author.set_policy("a", {"most_rmse": 1e-4}, "Tight.")
    lab.author.submit(lab.runs["good"], "a")
    for change in (
        lambda: lab.author.set_policy("a", {"most_rmse": 1e-5}, "Tighter."),
        lambda: lab.admin.revoke_key("second"),
    ):
        assert lab.second.waive("a/1", "limits", "Near enough.")["state"] == "pending"
        change()
        assert states(lab) == ["blocked"]


def test_an_approval_with_a_key_that_the_author_set_is_pointed_out(lab):
    lab.admin.submit(lab.runs["good"], "a")
    lab.admin.replace_key("second", passphrase("second"))
    lab.second.approve("a/1", "Sound.")
    assert "whose key its author had replaced" in lab.author.verify()["cautions"][0]


@pytest.mark.slow
def test_a_version_stands_for_its_run(lab):
    lab.promote()
    assert spectrail.explain("a@champion", mixtures(3)).as_dict()["scores"]["stability"] > 0.9
    assert len(spectrail.compare("a/1", lab.runs["poor"])["runs"]) == 2
    assert "pages" in cli("report", "a/1")[0]["report"]
    assert lab.author.verify()["ok"]


def test_two_approvals_come_from_two_people_who_still_may(lab):
    lab.author.set_policy("a", {"approvals": 2}, "Regulated.")
    lab.author.submit(lab.runs["good"], "a")
    assert lab.approver.approve("a/1", "Yes.")["state"] == "pending"
    lab.admin.revoke_key("approver")
    assert lab.second.approve("a/1", "Yes.")["state"] == "pending"
    assert lab.admin.approve("a/1", "Yes.")["state"] == "champion"


def test_loosening_a_policy_needs_someone_elses_approval(lab):
    line = lab.approver.set_policy("a", {"self_approval": True}, "To save time.")
    assert (line["policy"]["self_approval"], line["proposal"]["loosens"]) == (
        False,
        ["self_approval"],
    )
    with pytest.raises(RefusedError, match="Someone else"):
        lab.approver.approve("a/policy", "Fine.")
    assert lab.second.approve("a/policy", "Fine.")["policy"]["self_approval"]


@pytest.mark.parametrize(
    ("old", "new", "looser"),
    [
        ({}, {"gates": {"measured": "advisory", "stability": "required"}}, ["gates.measured"]),
        ({"most_rmse": 1}, {}, ["most_rmse"]),
        ({"most_rmse": 1}, {"most_rmse": {"fat": 0.5}}, ["most_rmse"]),
        ({"most_rmse": {"fat": 1}}, {"most_rmse": 0.5}, []),
        (
            {"least_accuracy": 0.9, "group": "lot"},
            {"least_accuracy": 0.8},
            ["least_accuracy", "group"],
        ),
        ({"approvals": 2}, {"rmse_margin": 0.3, "least_samples": 9}, ["approvals", "rmse_margin"]),
    ],
)
def test_what_counts_as_looser(old, new, looser):
    assert Policy(**old).loosened_by(Policy(**new)) == looser


@pytest.mark.slow
def test_someone_alone_may_choose_self_approval_visibly(lab):
    shutil.rmtree(lab.root / "registry")
    alone = Lab(lab.root, lab.runs).solo
    assert alone.add_person("solo", passphrase("solo"))["role"] == "admin"
    alone.submit(lab.runs["good"], "a")
    with pytest.raises(RefusedError, match="set self_approval"):
        alone.approve("a/1", "Sound.")
    alone.set_policy("a", {"self_approval": True}, "I work alone.")
    assert alone.approve("a/1", "Sound.")["self_approved"]
    assert alone.verify()["self_approved"] == ["a/1"]


@pytest.mark.slow
def test_keys_are_replaced_and_revoked_without_breaking_history(lab):
    lab.promote()
    lab.approver.replace_key("approver", "a new passphrase")
    lab.admin.revoke_key("author", "Left.")
    for old in (lab.approver, lab.author):
        with pytest.raises(RefusedError, match="passphrase is wrong"):
            old.retire("a/1", "With an old key.")
    with pytest.raises(RefusedError, match="no admin"):
        lab.admin.set_role("admin", "author")
    with pytest.raises(RefusedError, match="Only an admin"):
        lab.second.replace_key("admin", "mine now")
    spectrail.Registry(lab.root, "approver", "a new passphrase").retire("a/1", "With the new one.")
    assert lab.admin.verify()["ok"]
    assert b"passphrase" not in (lab.root / "registry" / "ledger.db").read_bytes()


@pytest.mark.slow
def test_the_commands(lab, tmp_path):
    def run(who, *words, status=0):
        environment = account(who) | {"SPECTRAIL_NEW_PASSPHRASE": passphrase("third")}
        return cli(*words, "--as", who, env=environment, status=status, cwd=tmp_path)[0]

    run("admin", "people", "add", "third", "--role", "approver")
    submitted = run("author", "registry", "submit", lab.runs["good"], "--name", "a")
    assert (submitted["version"], submitted["state"]) == (1, "pending")
    assert {"name", "passed", "value", "limit"} <= submitted["gates"][0].keys()
    run("author", "registry", "approve", "a/1", "--reason", "Mine.", status=1)
    assert run("third", "registry", "approve", "a/1", "--reason", "Sound.")["state"] == "champion"
    blocked = run("author", "registry", "submit", lab.runs["poor"], "--name", "a", status=1)
    assert blocked["state"] == "blocked"
    assert len(run("author", "audit", "log")["entries"]) == 8
    assert run("author", "audit", "verify")["ok"]
