"""The attention paper's two tables, for runs that have the `attention` evidence."""

from collections.abc import Mapping
from typing import Any

MEASURES = ("accuracy", "correct_accuracy", "misleading_accuracy", "correct_attention")


def percent(metrics: Mapping[str, Any], key: str, suffix: str = "") -> str:
    """`91.2 ± 1.2%` over several seeds; empty if it was not measured."""
    if key + suffix not in metrics:
        return ""
    spread = metrics.get(f"{key}_sd{suffix}")
    return f"{100 * metrics[key + suffix]:.1f}{'' if spread is None else f' ± {100 * spread:.1f}'}%"


def attention_tables(runs: list[dict[str, Any]]) -> list[list[list[str]]]:
    """Loss and accuracy by run, then attention by run and class, from `Run.summaries`."""
    losses = [["", "Training loss", "Test accuracy"]]
    cases = [["", "Class", *(measure.replace("_", " ").capitalize() for measure in MEASURES)]]
    for run in runs:
        if own := run["evidence"].get("attention"):
            own = own.get("metrics", own)
            spread = f" ± {own['training_loss_sd']:.2g}" if "training_loss_sd" in own else ""
            loss = f"{own['training_loss']:.3g}{spread}"
            losses.append([run["name"], loss, percent(own, "accuracy")])
            classes = [key.removeprefix("accuracy") for key in own if key.startswith("accuracy/")]
            for index, suffix in enumerate([*classes, ""]):
                cells = [percent(own, measure, suffix) for measure in MEASURES]
                cases.append(["" if index else run["name"], suffix[1:] or "all", *cells])
    return [losses, cases] if losses[1:] else []
