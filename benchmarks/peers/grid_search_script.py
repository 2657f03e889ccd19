"""Tune, explain and log a LIBS calibration with chemotools, GridSearchCV, shap and MLflow.

python grid_search_script.py PLAN.json

It is written to be quick: each preprocessing is done once and not in every fold, every core is
used, the model's requirements are stated and not inferred, and an SVR is explained by bands.
"""

import json
import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import mlflow
import numpy as np
import pandas as pd
import shap
from chemotools.scale import NormScaler
from chemotools.scatter import StandardNormalVariate
from chemotools.smooth import SavitzkyGolayFilter
from joblib import parallel_config
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR

CHAINS = {
    "none": [FunctionTransformer()],
    "area": [NormScaler(l_norm=1)],
    "snv": [StandardNormalVariate()],
    "smooth": [SavitzkyGolayFilter(7, 2, mode="interp"), StandardNormalVariate()],
}
MODELS = {"pls": PLSRegression(), "svm": SVR(), "extra-trees": ExtraTreesRegressor(random_state=0)}
BANDS, EXPLAINED = 32, 16


def importance(model: object, spectra: np.ndarray) -> np.ndarray:
    """Each channel's mean |SHAP|."""
    mean = spectra.mean(axis=0)
    if isinstance(model, PLSRegression):
        return np.abs((spectra - mean) * model.coef_).mean(axis=0)
    if isinstance(model, ExtraTreesRegressor):
        return np.abs(shap.TreeExplainer(model).shap_values(spectra[:EXPLAINED])).mean(axis=0)
    band, values = np.arange(len(mean)) * BANDS // len(mean), []
    for spectrum in spectra[:EXPLAINED]:
        explainer = shap.KernelExplainer(
            lambda kept, own=spectrum: model.predict(np.where(kept[:, band], own, mean)),
            np.zeros((1, BANDS)),
        )
        values.append(explainer.shap_values(np.ones(BANDS), nsamples=4 * BANDS, l1_reg=False))
    return np.abs(values).mean(axis=0)[band]


plan = json.loads(Path(sys.argv[1]).read_bytes())
table = pd.read_csv("spectra.csv")
channels = table.columns[-plan["channels"] :]
X = table[channels].to_numpy()
y = table[next(name for name in table if name.split(" (")[0] == plan["target"])].to_numpy()
train, test = plan["train"], plan["test"]
folds = [tuple(map(np.array, fold)) for fold in plan["folds"]]
sizes = [len(held) for _, held in folds]

mlflow.set_tracking_uri("sqlite:///peer.db")
with mlflow.start_run(), parallel_config("loky", inner_max_num_threads=1):
    errors, found, began = {}, [], time.perf_counter()
    for chain, grids in plan["grids"].items():
        prepared, errors[chain] = make_pipeline(*CHAINS[chain]).fit_transform(X[train]), {}
        for family, grid in grids.items():
            scoring = "neg_mean_squared_error"
            search = GridSearchCV(
                MODELS[family], grid, scoring=scoring, cv=folds, n_jobs=-1, refit=False
            ).fit(prepared, y[train])
            by_fold = [search.cv_results_[f"split{i}_test_score"] for i in range(len(folds))]
            pooled = np.sqrt(-np.average(by_fold, axis=0, weights=sizes))
            settings = search.cv_results_["params"][pooled.argmin()]
            errors[chain][family] = pooled.tolist()
            found.append((pooled.min(), chain, family, settings))
            with mlflow.start_run(run_name=f"{chain} {family}", nested=True):
                mlflow.log_params(settings)
                mlflow.log_metric("cv_rmse", pooled.min())
    searched = time.perf_counter() - began

    cv_rmse, chain, family, settings = min(found, key=lambda each: each[0])
    best = make_pipeline(*CHAINS[chain], clone(MODELS[family]).set_params(**settings))
    test_rmse = root_mean_squared_error(y[test], best.fit(X[train], y[train]).predict(X[test]))
    mlflow.log_params({"preprocessing": chain, "model": family, **settings})
    mlflow.log_metrics({"cv_rmse": cv_rmse, "test_rmse": test_rmse})
    plt.plot(channels.astype(float), importance(best[-1], best[:-1].transform(X[train])))
    mlflow.log_figure(plt.gcf(), "shap.png")
    mlflow.sklearn.log_model(
        best,
        name="model",
        serialization_format="cloudpickle",
        pip_requirements=["scikit-learn", "chemotools"],
    )
Path("result.json").write_text(json.dumps({"cv": errors, "test": test_rmse, "search": searched}))
