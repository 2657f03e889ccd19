"""Rendering a template into one self-contained page."""

import functools
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from spectrail.errors import count
from spectrail.evidence.trust.tables import attention_tables
from spectrail.report.gate_words import entry_subject, format_approvals, gate_result
from spectrail.study.comparison import comparison_table
from spectrail.study.scores.score import DEFINITIONS, score_table, scores_side_by_side
from spectrail.study.single_sensors import sensor_table
from spectrail.study.tradeoff import pareto_table
from spectrail.study.verdict import feature_label, figure, place, score
from spectrail.version import __version__


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(figure=figure, score=score, count=count, place=place)
    environment.filters.update(comparison_table=comparison_table, sensor_table=sensor_table)
    environment.filters.update(score_table=score_table, scores_side_by_side=scores_side_by_side)
    environment.globals.update(attention_tables=attention_tables, definitions=DEFINITIONS)
    environment.filters.update(gate_result=gate_result, entry_subject=entry_subject)
    environment.filters.update(format_approvals=format_approvals)
    environment.filters.update(feature_label=feature_label, pareto_table=pareto_table)
    plotly = (resources.files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    environment.globals.update(release=__version__, plotly=Markup(plotly))
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
