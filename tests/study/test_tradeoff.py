"""Several objectives, and grids that are tried whole."""

from itertools import product

import numpy as np
from support import band, fit, mixtures

from spectrail.study.tradeoff import cheapest_of_the_best


def test_a_cheaper_model_wins_only_if_it_is_as_good_within_chance():
    random = np.random.default_rng(0)
    truth, noise = np.zeros((200, 1)), random.normal(size=(200, 1))
    # The mean of 200 squared normal errors has a standard error of 10%.
    scores = np.array([noise, noise * 1.02, noise * 1.2])
    assert cheapest_of_the_best(scores, truth, np.arange(200), [(100,), (10,), (1,)]) == 1


def test_the_front_holds_just_the_trials_that_none_beats():
    chains = [[], *([{"shap": {"channels": count}}] for count in (1, 2, 12))]
    search = {"objectives": "inputs"}
    rough = mixtures(80).values[:, 25] + np.random.default_rng(1).normal(0, 0.05, 80)
    _, (outcome,) = fit(mixtures(80, a=rough), models="pls", preprocess=chains, search=search)
    found = {t["number"]: (t["metrics"]["rmse"], t["inputs"]) for t in outcome.result["trials"]}
    assert sorted(inputs for _, inputs in found.values()) == [1, 2, 12, len(band(0))]
    unbeaten = {
        number
        for number, own in found.items()
        if not any(other != own and all(np.less_equal(other, own)) for other in found.values())
    }
    assert {trial["number"] for trial in outcome.result["pareto"]} == unbeaten
    # The labels' own noise hides whatever more channels could add.
    ((_, winner, _),) = outcome.winner.members
    assert winner.inputs <= 2


def test_attention_as_an_objective_is_measured_for_every_trial():
    search = {"objectives": ["attention"], "trials": 20}
    _, (outcome,) = fit(mixtures(), models="pls", data={"bands": [1126, 1174]}, search=search)
    attention = [trial["metrics"]["attention"] for trial in outcome.result["trials"]]
    assert max(t["metrics"]["attention"] for t in outcome.result["pareto"]) == max(attention)
    assert min(attention) < max(attention)


def test_a_listed_grid_is_tried_whole():
    models = {"kernel-ridge": {"kernel": "rbf", "width": [0.5, 1, 2, 3, 4, 6, 8]}}
    chains = [[], ["snv"], ["msc"], ["autoscale"]]
    _, (outcome,) = fit(mixtures(), models=models, preprocess=chains, search={})
    tried = [(str(t.recipe.preprocess), t.recipe.settings["width"]) for t in outcome.trials]
    assert len(tried) == 28
    assert set(tried) == set(product(*map(set, zip(*tried, strict=True))))
