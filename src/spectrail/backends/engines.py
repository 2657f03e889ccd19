"""Choosing where a search runs: in this process, or on Ray."""

from collections.abc import Iterator
from statistics import fmean, median

from spectrail.backends.cluster import Cluster
from spectrail.spectra.rows import is_large
from spectrail.study.local_engine import run_in_process
from spectrail.study.objective import Objective, Trial
from spectrail.study.search import Search
from spectrail.threads import available_threads

#: Ray takes about ten seconds to start. In-process trials already use every core, so moving
#: is worthwhile only when that is a small part of what remains.
_SECONDS_WORTH_MOVING = 120


def run_search(
    search: Search, objective: Objective, engine: str, cluster: Cluster
) -> Iterator[Trial]:
    """Yield each trial as it ends."""
    if engine != "ray" and not cluster.address:
        # Each worker would make its own working copy of large data.
        may_move = engine == "auto" and not any(map(is_large, objective.problem.blocks.values()))
        for trial in run_in_process(search, objective):
            yield trial
            if may_move and _seconds_left(search) > _SECONDS_WORTH_MOVING:
                break
    if search.all_proposed:
        return
    if cluster.address:
        yield from cluster.search(search, objective)
        return
    with cluster:  # An embedded Ray gives its memory back before the refit.
        yield from cluster.search(search, objective)


def _seconds_left(search: Search) -> float:
    """An estimate, once every family has been timed twice; the first trial pays for imports."""
    times = [
        [trial.seconds for trial in search.trials.values() if trial.recipe.model == model]
        for model in search.space.models
    ]
    if available_threads() == 1 or any(len(each) < 2 for each in times):
        return 0.0
    if search.limit is None:
        return search.seconds_left
    typical = fmean(median(each[1:]) for each in times)
    return min(search.seconds_left, typical * (search.limit - search.proposed))
