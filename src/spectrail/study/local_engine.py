"""Running a search in this process."""

from collections.abc import Iterator

from optuna.pruners import SuccessiveHalvingPruner

from spectrail.study.objective import Objective, Trial
from spectrail.study.search import Search, quiet_study

#: ASHA, on every engine: a third of the nets pass each rung, at 1 and 3 ninths of their training.
ASHA_STEPS, ASHA_REDUCTION = 9, 3


def run_in_process(search: Search, objective: Objective) -> Iterator[Trial]:
    """Yield each trial as it ends. The search may be continued elsewhere after any of them."""
    halving = quiet_study(pruner=SuccessiveHalvingPruner(1, ASHA_REDUCTION))
    while proposal := search.ask():
        contestant = None
        for trial in objective.run(*proposal):
            if trial.state == "running" and trial.loss is not None:
                contestant = contestant or halving.ask()
                contestant.report(trial.loss, round(trial.progress * ASHA_STEPS))
                if contestant.should_prune() or search.out_of_time:
                    break
        yield search.tell(trial)
