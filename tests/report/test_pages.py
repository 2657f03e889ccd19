"""Pages in a real browser, with awkward text in every place that a user can put it."""

import csv
from pathlib import Path

import numpy as np
import pytest
from support import WAVELENGTHS, mixtures

import spectrail
from spectrail.files import write_csv
from spectrail.spectra import Spectra

AWKWARD = ["=1+1", "</script><script>window.ran=1</script>", '<a href="x">$\\frac$</a>', "-2+3"]
TARGET = "<img src=x onerror=window.ran=1> $\\x$"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    plain = mixtures(40)
    amounts = np.array(plain.column("a").cells, dtype=float)
    columns = {TARGET: amounts, "kind": np.where(amounts > 0.5, *AWKWARD[1:3])}
    ids = [*AWKWARD, *plain.ids[4:]]
    spectra = Spectra.from_arrays(plain.values, WAVELENGTHS, ids=ids, columns=columns)
    workspace = tmp_path_factory.mktemp("awkward")
    settings = {"name": AWKWARD[1], "trials": 2, "workspace": workspace, "progress": False}
    return spectra, spectrail.train(spectra, target=[TARGET, "kind"], **settings)


def opened(browser, path):
    page, trouble = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith("http") and trouble.append(request.url)
    )
    page.goto(f"file://{path}")
    page.wait_for_function(
        "() => [...document.querySelectorAll('.plot')].every(p => p._fullLayout)"
    )
    assert trouble == []
    assert page.evaluate("window.ran") is None
    assert page.locator("main img, main a").count() == 0
    return page


def test_the_first_screen_has_the_verdict_and_its_plots_zoom(browser, protein_run):
    page = opened(browser, protein_run.report)
    assert page.locator("h1").inner_text() == protein_run.verdict
    headings = [
        "Test RMSE",
        "Plain PLS",
        "Predicting the mean",
        "Predicted against",
        "Important",
        "Recipe",
    ]
    for heading in headings:
        assert page.locator("h3", has_text=heading).first.bounding_box()["y"] < 768
    plot, width = (
        page.locator(".plot").nth(1),
        "p => p.layout.xaxis.range[1] - p.layout.xaxis.range[0]",
    )
    box, before = plot.bounding_box(), plot.evaluate(width)
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 350, box["y"] + 120, steps=4)
    page.mouse.up()
    assert plot.evaluate(width) < before / 2


def test_users_text_stays_text_in_every_page(browser, awkward, protein_run):
    spectra, run = awkward
    pages = [
        run.report,
        spectrail.compare(run, protein_run)["report"],
        spectrail.inspect(spectra)["plot"],
    ]
    for path in pages:
        assert TARGET in opened(browser, path).locator("main").inner_text()
    assert AWKWARD[2] in opened(browser, run.report).locator(".xtick text").all_text_contents()


def test_users_text_stays_text_in_every_spreadsheet(awkward, tmp_path):
    spectra, run = awkward
    write_csv(tmp_path / "predicted.csv", spectrail.predict(run, spectra).rows())
    write_csv(tmp_path / "explained.csv", spectrail.explain(run, spectra).rows())
    spectrail.datasets.export(spectra, out=tmp_path / "exported.csv")
    for path in tmp_path.glob("*.csv"):
        cells = {
            cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row
        }
        assert {"'=1+1", "'-2+3"} <= cells
        assert not {"=1+1", "-2+3"} & cells
    assert spectrail.read(tmp_path / "exported.csv") == spectra


@pytest.mark.slow
def test_a_search_with_two_objectives_shows_its_trade_off():
    settings = {"search.objectives": ["error", "inputs"]}
    run = spectrail.train(mixtures(), target="a", models="pls", trials=2, set=settings)
    table = (
        Path(run.report).read_text("utf-8").partition("The trade-off")[2].partition("</table>")[0]
    )
    assert table.count("<tr>") == 1 + len(run["pareto"])
