"""A run's record as MLflow's metrics, parameters and tags."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from spectrail.workspace.layout import slug

LONGEST_VALUE = 6000


def log_results(client: Any, run_id: str, record: dict[str, Any]) -> None:
    metrics = {f"samples_{side}": number for side, number in record["samples"].items()}
    tags = {f"spectrail.{key}": record[key] for key in ("run_id", "dataset", "model_digest")}
    for index, result in enumerate(record["targets"]):
        prefix = f"{index + 1}-{slug(result['target'])}." if index else ""
        for side in ("calibration", "cv", "test"):
            metrics |= _numbers(result[side] or {}, f"{prefix}{side}_")
        for sensor, own in result["sensors"].items():
            for side in ("cv", "test"):
                metrics |= _numbers(own[side] or {}, f"{prefix}sensor_{slug(sensor)}_{side}_")
        for name, part in result["test_parts"].items():
            metrics |= _numbers(part, f"{prefix}test_{slug(name)}_")
        for probe, exhibit in result["evidence"].items():
            measured = {key: v for key, v in exhibit["metrics"].items() if v is not None}
            metrics |= {f"{prefix}{probe}_{slug(key)}": value for key, value in measured.items()}
        for name, own in result["score_details"].items():
            for key, suffix in (("value", ""), ("chance", "_chance"), ("limit", "_limit")):
                metrics |= {} if own[key] is None else {f"{prefix}score_{name}{suffix}": own[key]}
        metrics[f"{prefix}cpu_seconds"] = result["cpu_seconds"]
        tags[f"spectrail.{prefix}recipe"] = "; ".join(m["description"] for m in result["recipe"])
    # MLflow shows this as Markdown, in which an indented block stays plain text.
    lines = [*(result["verdict"] for result in record["targets"]), *record["warnings"]]
    tags["mlflow.note.content"] = "    " + "\n    ".join("\n".join(lines).splitlines())
    if commit := record["versions"].get("commit"):
        tags["mlflow.source.git.commit"] = commit
    limited = [RunTag(key, value[:LONGEST_VALUE]) for key, value in tags.items()]
    finished = int(datetime.fromisoformat(record["finished"]).timestamp() * 1000)
    client.log_batch(run_id, as_metrics(metrics, finished), tags=limited)


def _numbers(metrics: Mapping[str, Any], prefix: str) -> dict[str, float]:
    headline = "rmse" if "rmse" in metrics else "accuracy"
    found = {prefix + key: value for key, value in metrics.items() if isinstance(value, float)}
    for end, bound in zip(("lower", "upper"), metrics.get("interval", ()), strict=False):
        found[f"{prefix}{headline}_{end}"] = bound
    for name, baseline in metrics.get("baselines", {}).items():
        found[f"{prefix}{headline}_baseline_{name}"] = baseline[headline]
    return found


def as_metrics(values: Mapping[str, float], milliseconds: int) -> list[Metric]:
    """With a fixed time, logging them again adds nothing."""
    return [Metric(key, value, milliseconds, 0) for key, value in values.items()]


def as_params(values: Mapping[str, Any]) -> list[Param]:
    return [Param(key, text[:LONGEST_VALUE]) for key, text in _flattened(values, "", 2)]


def _flattened(values: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    """Below `depth` lie users' own names, which MLflow does not allow in a key."""
    for key, value in values.items():
        if (
            isinstance(value, Mapping)
            and depth > 1
            and all(re.fullmatch(r"[\w-]+", k) for k in value)
        ):
            yield from _flattened(value, f"{prefix}{key}.", depth - 1)
        elif value not in (None, [], {}):
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)
