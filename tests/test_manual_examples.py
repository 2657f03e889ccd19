"""The manual's commands and Python, run as printed, in a folder with the files that they name.

Only the size of a search is cut. The tests of the team and the cluster cover their own pages.
"""

import ast
import json
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from fluorophores import EM, EX, mixed
from lab import listening
from manual import arguments, blocks, shell_lines
from support import ROOT, WAVELENGTHS, band, mixtures, program

import spectrail
from spectrail.cli import cli
from spectrail.files import write_csv

PASSPHRASE = "a passphrase for everyone"
#: The reference analyses of the first three Tecator samples, in percent.
FIRST_FAT_VALUES = [22.5, 40.1, 8.4]
#: Each page, and the pages whose commands come before its own.
PAGES = {
    "install": [],
    "your-data": [],
    "datasets": [],
    "training": [],
    "predicting": ["../README"],
    "upkeep": ["../README"],
    "audit": ["../README", "registry"],
    "serving": ["../README", "registry"],
    "studies": [],
    "fusion": [],
    "eem": [],
    "eem-attention": [],
    "libs-physics": [],
    "line-selection": [],
    "plant-origin": [],
    "plasma-temperature": [],
}
#: Places that a test may not write to, and what stands in for them.
ELSEWHERE = {
    "/mnt/lab/spectra": "remote",
    "s3://lab/spectra": "remote",
    "/elsewhere/checkpoint.json": "checkpoint.json",
}


def rows_of(spectra, gain=1.0, **columns):
    values = gain * (spectra.values + 3 * band(1200))  # A matrix, by which SNV can scale.
    cells = zip(spectra.ids, *columns.values(), values.tolist(), strict=True)
    return [["sample", *columns, *WAVELENGTHS], *([*own, *values] for *own, values in cells)]


def write_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def write_matrix(path, matrix):
    write_csv(path, [["Em/Ex", *EX], *np.c_[EM, matrix.T].tolist()])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, everything = tmp_path_factory.mktemp("manual"), mixtures(120)
    ids, amounts = everything.ids, np.array(everything.column("a").cells, dtype=float).tolist()
    known, new = everything.select(ids[:80]), everything.select(ids[80:])
    days = [str(np.datetime64("2027-01-01") + np.timedelta64(day, "D")) for day in range(40)]
    lab = [["sample", "protein", "K", "doc"], *zip(ids, amounts, amounts, amounts, strict=True)]
    tables = {
        "lab.csv": lab,
        "spectra.csv": rows_of(known, protein=amounts[:80]),
        "harvest-2026.csv": rows_of(everything),
        "checks.csv": rows_of(new, measured=days),
        "incoming/january.csv": rows_of(new, measured=days),
        "standards-new.csv": rows_of(new, gain=1.02),
        **dict.fromkeys(["shots.csv", "scans.csv"], rows_of(known)),
        **dict.fromkeys(["new.csv", "new-shots.csv", "new-scans.csv"], rows_of(new)),
        "standards-old.csv": rows_of(new),
    }
    for sample, values in zip(ids[:24], known.values, strict=False):
        tables[f"scans/{sample}.csv"] = np.c_[WAVELENGTHS, values].tolist()
        tables[f"uv/{sample}.csv"] = [["nm", "Abs"], *([nm, 10 / nm] for nm in range(200, 700, 5))]
    for name, rows in tables.items():
        write_csv(folder / name, rows)
    question = {"spectra": [rows_of(new)[1][1:]], "axis": WAVELENGTHS.tolist(), "ids": ["A1"]}
    (folder / "question.json").write_text(json.dumps(question))
    write_workbook(folder / "lab.xlsx", lab)
    write_workbook(folder / "spectra.xlsx", rows_of(known))
    water = (mixed(1, noise=0, scatter=40)[0] - mixed(1, noise=0)[0])[0]
    write_matrix(folder / "water.csv", water)
    for sample, matrix in zip(ids, mixed(10)[0], strict=False):
        write_matrix(folder / "eems" / f"{sample}.csv", matrix + water)
    shutil.copytree(ROOT / "pipelines", folder / "pipelines")
    return folder


@pytest.fixture
def desk(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "desk"))
    monkeypatch.setattr("click.launch", lambda page: None)
    for variable in ("SPECTRAIL_PASSPHRASE", "SPECTRAIL_NEW_PASSPHRASE"):
        monkeypatch.setenv(variable, PASSPHRASE)


def smaller(words):
    if words[0] != "train" or "--resume" in words:
        return words
    if any(word.endswith(".yaml") for word in words):
        return [*words, "--size", "smoke"]
    # Attention needs a signal, which these files, unlike lines or EEMs, do not show by themselves.
    bands = ["--set", "data.bands=[1126, 1174]"] * ("attention" in " ".join(words))
    return [*words, *bands, "--trials", "3"]


def follow(name):
    """Run a page's commands in order, and return how many there were."""
    ran, url = 0, None
    with ExitStack() as servers:
        for line in shell_lines(ROOT / "docs" / f"{name}.md"):
            words = [ELSEWHERE.get(word, word) for word in arguments(line) or ()]
            if "--address" in words:
                continue
            assert not [word for word in words if word.startswith(("/", "~")) or "://" in word]
            if line.startswith("curl "):
                asked = shlex.split(line.replace("http://127.0.0.1:8000", url), comments=True)
                assert asked[-1].startswith(url)
                answer = json.loads(subprocess.check_output([program("curl"), "-s", *asked[1:]]))
                assert answer["predictions"][0]["status"] == "ok"
            elif words[:1] == ["serve"]:
                url = servers.enter_context(listening(*words))
            elif words and words != ["demo"]:
                assert not cli.main(smaller(words), "spectrail", standalone_mode=False), line
                ran += 1
    return ran


def test_the_readme(desk, capsys):
    assert follow("../README")
    assert "it predicts protein" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("name", PAGES)
def test_a_page_s_commands(desk, name):
    if name == "datasets":
        spectrail.datasets.add("harvest-2026.csv", name="wheat")
    assert all(follow(page) for page in [*PAGES[name], name])


def check_cluster_example(names, output):
    assert len(names["run"].record["targets"][0]["trials"]) == 4


def check_libs_physics_example(names, output):
    assert len(names["grid"].spectra.values) == 29 * 9 * 25
    assert output.splitlines()[-1] == "['Cr II 283.56 nm', 'Al I 396.15 nm']"


def check_predicting_example(names, output):
    sample_id, value, lower, upper, status = output.splitlines()[-2].split()
    assert (sample_id, status) == ("meat-001", "ok")
    assert float(lower) < float(value) < float(upper)
    assert float(value) == pytest.approx(FIRST_FAT_VALUES[0], abs=2)
    features = ast.literal_eval(output.splitlines()[-1])
    assert any(920 <= feature["position"] <= 940 for feature in features)  # The C–H band of fat.


def check_python_example(names, output):
    predictions = names["predictions"].values[:3]
    assert predictions == pytest.approx(FIRST_FAT_VALUES, abs=2)
    from_arrays = next(line for line in output.splitlines() if line.startswith("["))
    assert ast.literal_eval(from_arrays) == pytest.approx(predictions, abs=1e-4)
    assert re.findall(r"(?m)^\d +(\w) +fat +% +ok", output) == ["A", "B", "C"]


def check_study_reference_example(names, output):
    assert 5 <= int(output) <= 20


def check_training_example(names, output):
    *_, rmse, report_path = output.split()
    assert 0.2 < float(rmse) < 1
    assert names["run"].verdict in output
    assert Path(report_path).is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in sorted(ROOT.glob("docs/*.md")) if blocks(p, "python")], ids=lambda p: p.stem
)
def test_python_examples_give_expected_results(desk, page, capsys):
    check_example = globals()[f"check_{page.stem.replace('-', '_')}_example"]
    exec("".join(blocks(page, "python")), names := {})
    check_example(names, capsys.readouterr().out)
