"""`predict` and `explain`."""

from pathlib import Path
from typing import Any

import click

from spectrail.cli import options
from spectrail.cli.output import show, table
from spectrail.errors import InputError
from spectrail.files import check_replaceable, write_csv
from spectrail.process import import_scikit_learn_alone


def _checked_output(out: str | None, spectra: tuple[str, ...], headings: list[str]) -> Path | None:
    if not out:
        return None
    if Path(out).suffix.lower() != ".csv":
        raise InputError(f"--out writes a CSV file, so {out} should end in .csv.")
    inputs = [Path(path).resolve() for s in spectra for path in (s, s.partition("=")[2] or s)]
    if {Path(out).resolve(), Path(out).resolve().parent} & set(inputs):
        raise InputError(
            f"--out {out} would overwrite the spectra, or lie among them. Name another."
        )
    check_replaceable(Path(out), headings)
    return Path(out)


@click.command()
@click.argument("model")
@options.spectra
@click.option("--out", metavar="FILE", help="Write the predictions to a CSV file.")
@options.address
@options.reading
@options.common
def predict(
    model: str, spectra: tuple[str, ...], out: str | None, as_json: bool, **flags: Any
) -> None:
    """Predict new spectra. MODEL is a run id, "last", a folder or NAME@champion.

    \b
    spectrail predict last new.csv --out predictions.csv
    """
    import_scikit_learn_alone()
    from spectrail.api import using

    path = _checked_output(out, spectra, ["id", "target", "value", "status", "reason"])
    predictions = using.predict(model, *spectra, **flags)
    if path:
        write_csv(path, predictions.rows())
    lines = [predictions.tally(), f"Written to {out}."] if path else table(predictions.rows())
    show(as_json, predictions.as_dict(), [*predictions.notes, *lines])


@click.command()
@click.argument("model")
@options.spectra
@click.option("--method", default="shap", help="shap, vip, relevance, gradcam and more  [shap]")
@click.option("--target", metavar="COL", help="Which target, if the model has several.")
@click.option("--out", metavar="FILE", help="Write each sample's attributions to a CSV file.")
@options.reading
@options.common
def explain(
    model: str, spectra: tuple[str, ...], out: str | None, as_json: bool, **flags: Any
) -> None:
    """Say which wavelengths decide a model's predictions of these spectra.

    \b
    spectrail explain last new.csv --method shap
    """
    import_scikit_learn_alone()
    from spectrail.api import using
    from spectrail.study.scores.score import score_table
    from spectrail.study.verdict import place

    path = _checked_output(out, spectra, ["sensor", "position", "importance"])
    explanation = using.explain(model, *spectra, **flags)
    if path:
        write_csv(path, explanation.rows())
    content, several = explanation.as_dict(), len(explanation.values) > 1
    rows = [
        [f["sensor"] * several, place(f), f"{f['share']:.1%}", f["assignment"]]
        for f in content["features"]
    ]
    title = f"{explanation.target} by {explanation.method}, for {explanation.subject}:"
    lines = [
        *explanation.notes,
        title,
        *table([["sensor", "position", "share", "possibly"], *rows]),
        "",
        *table(score_table(content)),
    ]
    show(as_json, content, lines + [f"Written to {out}."] * bool(out))


COMMANDS = (predict, explain)
