"""A finished run, in lines for a terminal."""

from collections.abc import Iterator
from typing import Any

from spectrail.cli.output import nearby, table


def outcome_lines(run: dict[str, Any], following: str) -> Iterator[str]:
    from spectrail.evidence.trust.tables import attention_tables
    from spectrail.study.comparison import comparison_table
    from spectrail.study.scores.score import score_line
    from spectrail.study.single_sensors import sensor_table
    from spectrail.study.tradeoff import pareto_table
    from spectrail.study.verdict import is_usable, place, score_with_interval

    for result in run["targets"]:
        measure = "RMSE" if result["task"] == "regression" else "accuracy"
        yield f"\n{result['verdict']}"
        for side, label in (("test", "Test"), ("cv", "CV")):
            if result[side]:
                yield f"  {label:<10}{measure} {score_with_interval(result[side], result['unit'])}"
        for index, member in enumerate(result["recipe"]):
            share = f"{member['weight']:.0%} " * (len(result["recipe"]) > 1)
            yield f"  {'' if index else 'Recipe':<10}{share}{member['description']}"
        if is_usable(result):
            yield f"  {'Looks at':<10}{', '.join(map(place, result['features'][:5]))}"
            yield f"  {'Scores':<10}{score_line(result)}"
        if "pareto" in result:
            yield from ["", "No other trial beats these in every objective:"]
            yield from [*table(pareto_table(result["pareto"])), ""]
        rivals = [rival for rival in run["rivals"] if rival["target"] == result["target"]]
        if result["sensors"]:
            yield from ["", *table(sensor_table([run | result, *rivals])), ""]
        elif rivals or result["test_parts"] or result["seeds"]:
            yield from ["", *table(comparison_table([run | result, *rivals])), ""]
        for rows in attention_tables([run | result, *rivals]):
            yield from [*table(rows), ""]
    yield from (f"Warning: {warning}" for warning in run["warnings"])
    yield f"\nRun:     {run['run_id']}\nReport:  {nearby(run['report'])}\nNext:    {following}"
