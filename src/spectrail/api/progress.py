"""Running a search with a progress bar, and keeping and logging each trial as it ends."""

import io
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from spectrail.api.legs import Site
from spectrail.backends.engines import run_search
from spectrail.errors import printable
from spectrail.storage import Storage
from spectrail.study.fitting import describe_trial
from spectrail.study.journal import Journal, StoredCheckpoints
from spectrail.study.objective import Objective, Trial
from spectrail.study.recipe import model_type
from spectrail.study.search import Search
from spectrail.study.spec import Study
from spectrail.study.verdict import score


class _Lines(io.TextIOBase):
    """For a log, in which a line cannot be drawn again."""

    def write(self, text: str) -> int:
        if text.strip():
            print(text.strip(), file=sys.stderr)
        return len(text)


def _bar(label: str, search: Search, shown: bool) -> tqdm:
    in_a_log = {"file": _Lines(), "mininterval": 10, "bar_format": "{desc}: {n} trials{postfix}"}
    style: dict[str, Any] = {} if sys.stderr.isatty() else in_a_log
    done = len(search.trials)
    return tqdm(
        desc=label, total=search.limit, initial=done, unit="trial", disable=not shown, **style
    )


@dataclass
class Searcher:
    """Called for each target of one leg in turn."""

    study: Study
    leg: str
    site: Site
    checkpoints: Storage | None
    on_trial: Callable[[str, dict[str, Any]], None] | None
    #: What its searches had spent before an interruption.
    seconds_before: float = 0.0
    searches: int = 0

    def __call__(self, search: Search, objective: Objective) -> str:
        problem, engine, cluster = objective.problem, self.study.search.engine, self.site.cluster
        name, best = f"{self.leg}.{self.searches}", float("inf")
        self.searches += 1
        journal = Journal(self.site.trials, name)
        search.restore(journal.recall(problem))
        self.seconds_before += search.seconds_spent
        stored = StoredCheckpoints(self.checkpoints, name) if self.checkpoints else None
        objective.checkpoints = stored
        on_ray = bool(engine == "ray" or cluster.address)
        label = printable(f"Searching for {problem.target.name}") + " on Ray Tune" * on_ray
        with _bar(label, search, self.site.progress) as bar:

            def show(trial: Trial) -> None:
                nonlocal best
                entry = describe_trial(trial, problem)
                if self.on_trial:
                    self.on_trial(problem.target.name, entry)
                if trial.candidates and trial.loss is not None and trial.loss < best:
                    best = trial.loss
                    bar.set_postfix_str(f"best {score(entry['metrics'])}", refresh=False)

            for trial in search.trials.values():
                show(trial)
            for trial in run_search(search, objective, engine, cluster):
                # Kept before it is logged, so that no trial in the log is ever run again.
                journal.keep(trial, search.seconds_spent)
                show(trial)
                bar.update()
                if stored and model_type(trial.recipe.model, problem.target.task).rungs[1:]:
                    stored.discard(trial.number)
            bar.total = bar.n
        objective.checkpoints = None
        return search.trials[max(search.trials)].engine
