"""What a notebook shows of each result."""

import base64
import re

import pytest
from fluorophores import as_spectra, mixed
from support import fit, mixtures

NAME = "<script>$a$"


def pictures(html):
    return [base64.b64decode(found) for found in re.findall(r'base64,([^"]+)', html)]


@pytest.fixture(scope="module")
def spectra():
    return mixtures(**{NAME: ["<b>", "x"] * 20})


@pytest.fixture(scope="module")
def model(spectra):
    return fit(spectra, models="pls", preprocess="none", target=["a", "level"])[0]


def test_spectra_are_drawn_above_their_first_samples(spectra):
    html = spectra._repr_html_()
    assert "100 channels over 1100–1298 nm" in html
    assert "And 35 more samples." in html
    assert "&lt;script&gt;$a$" in html
    assert not re.search("<script|<b>[^S]", html)
    for shown in (html, as_spectra(mixed(2)[0])._repr_html_()):
        assert [picture[1:4] for picture in pictures(shown)] == [b"PNG"]
    assert "0 samples" in spectra.select([])._repr_html_()


def test_a_model_says_what_it_takes_and_gives(model):
    html = model._repr_html_()
    for fact in ("1100–1298 nm", "a: calibrated from 0.0", "level: one of high, low", model.digest):
        assert fact in html


def test_predictions_are_a_table_of_bounded_length(model, spectra):
    predictions = model.predict(spectra)
    html = predictions._repr_html_()
    assert html.count("<tr>") == 21
    assert f"{predictions[0].value:.4f}" in html
    assert "And 60 more predictions." in html


def test_an_explanation_is_drawn_and_scored(model, spectra):
    html = model.explain(spectra)._repr_html_()
    assert len(pictures(html)) == 1
    assert re.search(r">11[45]\d nm<", html)
    assert "faithfulness" in html


def test_a_run_has_its_verdict_figure_and_report(protein_run):
    html = protein_run._repr_html_()
    assert protein_run.verdict in html
    assert protein_run.report in html
    assert len(pictures(html)) == 1
