"""The same search in nirs4all, which runs in an environment of its own.

python nirs4all_script.py PLAN.json

It is set up to be quick: its legacy engine, which takes a third of the default engine's time and
can use every core, and no charts.
"""

import json
import sys
from pathlib import Path

import nirs4all
import numpy as np
import pandas as pd
from joblib import parallel_config
from nirs4all.operators.transforms import SavitzkyGolay, StandardNormalVariate
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import ParameterGrid, PredefinedSplit
from sklearn.svm import SVR

CHAINS = {
    "none": [],
    "snv": [StandardNormalVariate()],
    "first": [StandardNormalVariate(), SavitzkyGolay(15, 2, deriv=1, delta=2.0)],
    "second": [SavitzkyGolay(15, 2, deriv=2, delta=2.0)],
}
MODELS = {"pls": PLSRegression, "svm": SVR, "extra-trees": ExtraTreesRegressor}

plan = json.loads(Path(sys.argv[1]).read_bytes())
table = pd.read_csv("spectra.csv").iloc[plan["train"] + plan["test"]]
X = table[table.columns[-plan["channels"] :]].to_numpy()
y = table[next(name for name in table if name.split(" (")[0] == plan["target"])].to_numpy()
folds = np.empty(len(plan["train"]), dtype=int)
for fold, (_, held) in enumerate(plan["folds"]):
    folds[held] = fold

errors, found = {}, []
for chain, grids in plan["grids"].items():
    names = {f: [f"{f} {n}" for n in range(len(ParameterGrid(grid)))] for f, grid in grids.items()}
    models = [
        {"model": MODELS[family](**settings), "name": name}
        for family, grid in grids.items()
        for name, settings in zip(names[family], ParameterGrid(grid), strict=True)
    ]
    with parallel_config("loky", inner_max_num_threads=1):
        result = nirs4all.run(
            [*CHAINS[chain], PredefinedSplit(folds), {"_or_": models}],
            (X, y, {"train": len(folds)}),
            engine="legacy",
            n_jobs=-1,
            random_state=0,
            verbose=0,
            save_charts=False,
        )
    pooled = result.predictions.filter_predictions(partition="val", fold_id="avg")
    rmse = {each["model_name"]: float(each["val_score"]) for each in pooled}
    errors[chain] = {family: [rmse[name] for name in own] for family, own in names.items()}
    found.append((min(rmse.values()), float(result.final_score)))
Path("result.json").write_text(json.dumps({"cv": errors, "test": min(found)[1]}))
