"""What `make bench` writes into the performance page."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def bench(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    bench = importlib.import_module("run")
    monkeypatch.setattr(bench, "PAGE", tmp_path / "page.md")
    monkeypatch.setattr(bench, "SCRIPTS", {"first": 1, "second": 1})
    blocks = (f"<!-- bench: {name} -->\n<!-- end -->\n" for name in ("hardware", "table"))
    bench.PAGE.write_text("Prose.\n".join(blocks))
    monkeypatch.setattr(bench, "run", lambda name: [bench.Row(name, "peer", 5, 1, 8, "So.")])
    bench.main([])
    return bench


def table(bench):
    return [line for line in bench.PAGE.read_text("utf-8").splitlines() if line.endswith("` |")]


def test_one_script_replaces_its_own_lines_and_marks_a_miss_and_an_estimate(bench, monkeypatch):
    row = bench.Row("first", "peer", 5, 0.5, 2, "So.", extrapolated="half", blame="Memory.")
    monkeypatch.setattr(bench, "run", lambda _: [row])
    bench.main(["first"])
    assert table(bench) == [
        "| first | peer | 5× | **≈ 4×**: 500 ms against ≈ 2 s. **Missed.** Memory. | "
        "So. Extrapolated from half. | `first` |",
        "| second | peer | 5× | **8×**: 1 s against 8 s | So. | `second` |",
    ]


def test_a_mismatch_fails_the_run_and_removes_the_old_figure(bench, monkeypatch):
    monkeypatch.setattr(bench, "run", lambda _: 1 / 0)
    with pytest.raises(SystemExit, match="Failed: second"):
        bench.main(["second"])
    assert ["8×" in line for line in table(bench)] == [True, False]


def test_another_machines_figures_are_not_mixed_in(bench, monkeypatch):
    before = bench.PAGE.read_bytes()
    monkeypatch.setattr(bench, "hardware", lambda: "An abacus.")
    bench.main(["first"])
    assert bench.PAGE.read_bytes() == before
