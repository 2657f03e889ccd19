import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, case, cli, program, spectrail_command

from spectrail import InputError
from spectrail.cli import cli as root
from spectrail.cli.signing import new_passphrase

LAB = [case("spectra.csv"), "--labels", case("labels_shuffled.csv"), "--target", "Protein"]


@pytest.mark.slow
def test_two_trainings_started_together_in_a_new_workspace_both_succeed():
    command = spectrail_command("train", *LAB, "--trials", 3, "--json")
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert first["run_id"] != second["run_id"]
    assert first["model_digest"] == second["model_digest"]
    assert first["warnings"] == second["warnings"]
    assert (first["task"], first["trials"], first["samples"]) == (
        "regression",
        3,
        {"train": 22, "test": 8},
    )
    assert len(cli("data", "list")[0]["datasets"]) == 1
    assert len(cli("runs")[0]["runs"]) == 2
    compared, _ = cli("compare", first["run_id"][:8], second["model"])
    assert [row["test"] for row in compared["runs"]] == [first["test"], second["test"]]
    assert compared["warnings"] == []


@pytest.mark.slow
def test_predict_and_explain(protein_run, tmp_path):
    workspace = ["--workspace", protein_run.folder.parent.parent]
    out = tmp_path / "out.csv"
    result, _ = cli(
        "predict", protein_run.run_id, case("new_garbage.csv"), "--out", out, *workspace
    )
    good, zeros = result["predictions"][:2]
    assert good["lower"] < good["value"] < good["upper"]
    assert (zeros["value"], zeros["status"], zeros["reason"]) == (None, "invalid", "flat")
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert float(rows[0]["value"]) == good["value"]
    result, _ = cli("explain", "last", case("new_ok.csv"), *workspace)
    assert result["features"][0]["position"] == pytest.approx(1140, abs=6)
    assert result["scores"]["attention"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", case("spectra.csv")], "--target"),
        (["train", *LAB[:-1], "Protien"], 'Did you mean "Protein"'),
        (["train", "absent.csv", "--target", "x"], "no file or folder absent.csv"),
        (["train", *LAB, "--set", "serach.trials=1"], 'Did you mean "search"'),
        (["train", *LAB, "--trials", "many"], "not a valid integer"),
        (["train", *LAB, "--out", case("")], "holds other files"),
        (["predict", "nothing", case("new_ok.csv")], "neither a run"),
        (["predict", "last", case("new_ok.csv"), "--out", case("new_ok.csv")], "overwrite"),
        (["train", *LAB, "--group", "farm", "--group", "day"], "--group is given 2 times"),
        (["data", "add", *LAB[:3], *LAB[1:3]], "--labels is given 2 times"),
        (["simulate", "libs", "--composition", "Xx=1", "--out", "x.csv"], "Xx"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arguments, message):
    result, said = cli(*arguments, status=2)
    assert message in said
    assert message in result["error"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic"}),
        (["predict", "{model}", case("new_ok.csv")], {"torch", "ray", "dvc", "mlflow", "optuna"}),
    ],
)
def test_light_commands_import_nothing_heavy(protein_run, arguments, unwanted):
    words = [str(word).format(model=protein_run.model) for word in arguments]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "spectrail", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


@pytest.mark.slow
def test_inspect_and_simulate(tmp_path):
    out = tmp_path / "plasma.csv"
    settings = ["--temperature", 11000, "--density", 1e17, "--range", 300, 400, "--points", 2000]
    result, _ = cli("simulate", "libs", "--composition", "Cr=50,Al=50", *settings, "--out", out)
    assert result["ion_fractions"]["Al II"] > result["ion_fractions"]["Al I"]
    result, _ = cli("data", "inspect", out)
    assert (result["shape"], result["kind"]) == ([1, 2000], "libs")
    assert (
        result["axes"][0].items()
        >= {"name": "wavelength", "unit": "nm", "min": 300, "max": 400}.items()
    )
    assert result["sum"] > 0


def test_out_replaces_only_an_earlier_result_of_its_kind(protein_run, tmp_path):
    (lab := tmp_path / "lab.csv").write_text(kept := "id,target,value\nA1,fat,3.2\n")
    new = [protein_run.model, case("new_ok.csv")]
    for words in (["predict", *new], ["explain", *new], ["simulate", "nir", "--samples", "3"]):
        words, own = [*map(str, words), "--out"], str(tmp_path / f"{words[0]}.csv")
        for _ in range(2):
            root.main([*words, own], standalone_mode=False)
        with pytest.raises(InputError, match="would overwrite"):
            root.main([*words, str(lab)], standalone_mode=False)
    assert lab.read_text() == kept


def test_a_study_is_copied_out_and_an_edited_copy_is_kept(tmp_path):
    assert cli("examples")[0]["studies"].keys() == {p.stem for p in ROOT.glob("pipelines/*.yaml")}
    copy = Path(cli("examples", "alloy-lines", cwd=tmp_path)[0]["study"])
    assert copy.read_text() == (ROOT / "pipelines" / "alloy-lines.yaml").read_text()
    copy.write_text("mine")
    assert "already exists" in cli("examples", "alloy-lines", cwd=tmp_path, status=2)[1]
    assert copy.read_text() == "mine"


def test_bash_completes_commands_options_and_runs(protein_run, monkeypatch):
    monkeypatch.setenv("SPECTRAIL_WORKSPACE", str(protein_run.folder.parent.parent))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    script = """
        eval "$(spectrail completion bash)"
        compopt() { echo -n "files"; }
        for line in "regi" "registry app" "train --engine r" "predict $1" "train --lab" "train d"
        do
            COMP_WORDS=(spectrail $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
            _spectrail_completion spectrail; echo "${COMPREPLY[*]}"
        done"""
    command = [program("bash"), "-c", script, "bash", protein_run.run_id[:3]]
    offered = subprocess.check_output(command, text=True).split()
    assert offered == ["registry", "approve", "ray", protein_run.run_id[:8], "--labels", "files"]


def test_a_prompt_asks_again_for_a_short_passphrase(monkeypatch):
    answers = iter(["1234", "secret", "three whole words"])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("click.prompt", lambda *words, **options: next(answers))
    assert new_passphrase("NAME") == "three whole words"
