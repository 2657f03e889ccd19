import time

import pytest
from support import cohort_of, fit, mixtures

from spectrail import InputError
from spectrail.study.fitting import plan_study
from spectrail.study.objective import Objective
from spectrail.study.search import Search
from spectrail.study.spec import Study


def recipes(concurrent):
    """The trials of one search, with up to `concurrent` in flight and the newest ending first."""
    study = Study(data={}, target="a", models="pls,kernel-ridge")
    (plan,) = plan_study(cohort_of(mixtures(24)), study)
    search, objective, flying = Search(plan.space, 45, None, 4, 0), Objective(plan.problem), []
    while flying or not search.all_proposed:
        while len(flying) < concurrent and (proposal := search.ask()):
            flying.append(proposal)
        search.tell(objective.finish(*flying.pop()))
    return [search.trials[number].recipe.as_json() for number in range(45)]


@pytest.mark.slow
def test_proposals_never_repeat_and_do_not_depend_on_the_order_of_results():
    alone = recipes(1)
    assert len(set(alone)) == 45
    assert recipes(7) == alone


def test_a_finite_space_ends_when_it_is_used_up():
    _, (outcome,) = fit(mixtures(), models="pls", preprocess=[["snv"], []], search={"trials": 50})
    assert len(outcome.trials) == 2


def test_a_spent_budget_ends_the_search_but_still_gives_a_model(monkeypatch):
    clock = iter(range(0, 10**9, 100))
    monkeypatch.setattr(time, "time", lambda: next(clock))
    _, (outcome,) = fit(mixtures(), search={"budget": 250})
    assert [trial.state for trial in outcome.trials] == ["finished"]


def test_asha_stops_poor_nets_and_they_never_win():
    nets = {"dense": {"epochs": 18, "learning_rate": [1e-2, 1e-7, 1e-8], "weight_decay": 0.0}}
    chains = [[], ["offset"]]
    _, (outcome,) = fit(
        mixtures(), models=nets, preprocess=chains, split={"folds": 3}, search={"trials": 6}
    )
    stopped = {trial.number for trial in outcome.trials if trial.state == "stopped"}
    assert stopped
    assert not stopped & {member["trial"] for member in outcome.result["recipe"]}


def test_a_diverging_trial_fails_alone():
    wild = {"epochs": 9, "learning_rate": 1e30}
    _, (outcome,) = fit(mixtures(), models={"pls": {}, "dense": wild}, search={"trials": 2})
    assert [trial.state for trial in outcome.trials] == ["finished", "failed"]
    assert "1 trial failed" in " ".join(outcome.result["warnings"])
    with pytest.raises(InputError, match="No trial finished"):
        fit(mixtures(), models={"dense": wild}, search={"trials": 1})
