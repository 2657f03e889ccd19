"""A page of exhibits that belong to no run."""

from collections.abc import Sequence

from spectrail.evidence.exhibit import Exhibit
from spectrail.report.figure_charts import figure_chart
from spectrail.report.page import render


def render_exhibits(title: str, notes: Sequence[str], exhibits: Sequence[Exhibit]) -> str:
    drawn = [
        {**vars(exhibit), "charts": [(figure, figure_chart(figure)) for figure in exhibit.figures]}
        for exhibit in exhibits
    ]
    warnings = [warning for exhibit in exhibits for warning in exhibit.warnings]
    return render("exhibits.html", title=title, notes=notes, warnings=warnings, exhibits=drawn)
