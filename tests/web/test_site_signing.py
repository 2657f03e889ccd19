"""Signing on the site, in a real browser."""

import os
import shutil

import pytest
import requests
from lab import Lab, listening, passphrase
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(founded_lab, tmp_path_factory):
    """The server's URL, and its workspace, which tests change without going through it."""
    root = shutil.copytree(founded_lab.root, tmp_path_factory.mktemp("site") / "workspace")
    with listening("server", "--workspace", root) as url:
        yield url, Lab(root, founded_lab.runs)


class Site:
    def __init__(self, page, url, screenshot_directory):
        self.page, self.url, self.screenshot_directory = page, url, screenshot_directory
        self.alert = page.get_by_role("alert")
        self.content = page.locator("main")

    def open_path(self, path):
        return self.page.goto(self.url + path)

    def submit_signature(self, button, secret=None):
        self.page.get_by_label("Reason").fill("A reason.")
        self.page.get_by_label("Passphrase").fill(secret or passphrase("second"))
        with self.page.expect_navigation(timeout=120_000):
            self.page.get_by_role("button", name=button, exact=True).click(timeout=120_000)

    def save_screenshot(self, name):
        self.page.screenshot(path=f"{self.screenshot_directory}/{name}.png", full_page=True)


@pytest.fixture
def site(server, browser, tmp_path, unmirrored):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        site = Site(context.new_page(), server[0], os.getenv("SPECTRAIL_SCREENSHOTS", tmp_path))
        site.open_path("/login")
        site.page.get_by_label("Name").fill("second")
        site.page.get_by_label("Passphrase").fill(passphrase("second"))
        site.page.get_by_role("button", name="Sign in").click()
        site.page.get_by_role("button", name="Sign out").wait_for()
        yield site


def list_waived_gates(lab, name):
    gates = lab.author.models(name)["versions"][0]["gates"]
    return [gate["name"] for gate in gates if gate["waived_by"]]


def test_mistyped_passphrase_keeps_the_selected_gate(server, site):
    _, lab = server
    lab.author.set_policy("w", {"most_rmse": 1e-5, "group": "lot"}, "Tighter.")
    assert lab.author.submit(lab.runs["good"], "w")["blocking"] == ["limits", "groups"]
    site.open_path("/models/w/1")
    site.page.get_by_label("Gate").select_option("groups")
    site.submit_signature("Waive", "mistyped")
    expect(site.alert).to_contain_text("passphrase is wrong")
    site.submit_signature("Waive")
    assert list_waived_gates(lab, "w") == ["groups"]
    site.page.get_by_label("Waiver").select_option("groups")
    site.submit_signature("Withdraw", "mistyped")
    site.save_screenshot("waivers")
    site.submit_signature("Withdraw")
    assert list_waived_gates(lab, "w") == []


def test_gate_that_blocks_after_a_policy_change_is_listed_and_waived(server, site):
    _, lab = server
    lab.author.submit(lab.runs["good"], "q")
    lab.author.set_policy("q", {"most_rmse": 1e-5}, "Tighter.")
    site.open_path("/models/q")
    expect(site.content).to_contain_text("not passed: limits")
    site.open_path("/models/q/1")
    site.submit_signature("Waive")
    expect(site.alert).to_have_text("No gate is selected.")
    site.page.get_by_label("Gate").select_option("limits")
    site.submit_signature("Waive")
    assert list_waived_gates(lab, "q") == ["limits"]


def test_first_of_two_approvals_is_counted_once(server, site):
    _, lab = server
    lab.author.set_policy("t", {"approvals": 2}, "Regulated.")
    lab.author.submit(lab.runs["good"], "t")
    site.open_path("/models/t/1")
    site.submit_signature("Approve")
    expect(site.page.get_by_role("button", name="Approve")).to_be_disabled()
    expect(site.content).to_contain_text("Approvals: 1 of 2 (second)")
    site.open_path("/")
    expect(site.content).to_contain_text("1 of 2 (second)")
    site.save_screenshot("queue")


def test_stale_page_does_not_roll_back_a_new_champion(server, site):
    _, lab = server
    lab.promote(name="r")
    lab.promote(name="r")
    site.open_path("/models/r/1")
    lab.promote("equal", "r")
    site.submit_signature("Roll back to this")
    assert lab.champion("r") == 3
    expect(site.alert).to_contain_text("the champion is r/3")


def test_stale_page_does_not_reject_a_new_proposal(server, site):
    _, lab = server
    lab.author.set_policy("p", {"rmse_margin": 0.5}, "First proposal.")
    site.open_path("/models/p")
    lab.author.set_policy("p", {"rmse_margin": 0.9}, "Second proposal.")
    site.submit_signature("Reject")
    assert lab.author.policy("p")["proposal"] is not None
    expect(site.alert).to_contain_text("changed since it was shown")
    site.save_screenshot("policy")
    # The page after a wrong passphrase has the new revision, so it must report the change too.
    lab.author.set_policy("p", {"rmse_margin": 0.7}, "Third proposal.")
    site.submit_signature("Reject", "mistyped")
    expect(site.alert).to_contain_text("changed since it was shown")


def test_damaged_champion_is_rolled_back_and_lists_the_rollback(server, site):
    _, lab = server
    lab.promote(name="d")
    digest = lab.promote("equal", "d")["digest"]
    findings_path = lab.root / "registry" / "frozen" / digest / "findings.json"
    findings = findings_path.read_bytes()
    findings_path.write_text("")
    try:
        assert site.open_path("/models/d/1").status == 200
        site.open_path("/models/d/2")
        site.save_screenshot("damaged")
        site.submit_signature("Roll back to d/1")
        expect(site.content).to_contain_text("rolled-back d/2, restoring d/1")
    finally:
        findings_path.write_bytes(findings)
    site.open_path("/ledger")
    expect(site.content).to_contain_text("rolled-back d/2, restoring d/1")
    site.save_screenshot("ledger")


def test_sign_out_invalidates_a_copied_cookie_across_restarts(server, site):
    url, lab = server
    cookies = {cookie["name"]: cookie["value"] for cookie in site.page.context.cookies()}

    def get_status(base_url):
        return requests.get(base_url, cookies=cookies, allow_redirects=False).status_code

    assert get_status(url) == 200
    site.page.get_by_role("button", name="Sign out").click()
    site.page.wait_for_url("**/login")
    site.save_screenshot("login")
    assert get_status(url) == 303
    with listening("server", "--workspace", lab.root) as restarted_url:
        assert get_status(restarted_url) == 303


@pytest.mark.parametrize("path", ["/spectrail/call/set_policy", "/api/2.0/mlflow/runs/search"])
def test_nested_json_request_is_refused(server, path):
    credentials = (b"author", passphrase("author").encode())
    response = requests.post(server[0] + path, b"[" * 500_000, auth=credentials)
    assert response.status_code == 400
    assert "64 levels" in response.json()["message"]
