# Phosphorus and potassium in four organic fertilisers, from simulated LIBS and Vis-NIR spectra of
# the same pellets: our default search, beside the paper's two tables. docs/fusion.md has the results.
# For measured pellets, replace `simulate` with `spectra: {libs: FILE, nir: FILE}` and `labels: FILE`.
name: Default search
data:
  name: fertilisers
  simulate:
    kind: nir
    replicates: 3
    points: 526
    # Neither nutrient absorbs light, so Vis-NIR sees them only through what goes with them.
    constituents:
      humus: {amount: C, spread: 0.1, bands: [[400, 700, 0.02], [1725, 60, 0.0006], [2310, 60, 0.001]]}
      protein: {amount: P, spread: 0.15, bands: [[1510, 70, 0.01], [2055, 60, 0.015], [2180, 70, 0.02]]}
      straw: {amount: K, spread: 0.1, bands: [[1200, 90, 0.003], [1490, 160, 0.01], [2100, 120, 0.02]]}
      clay: {amount: Al, spread: 0.1, bands: [[1410, 30, 0.006], [2205, 40, 0.012]]}
      rust: {amount: Fe, spread: 0.1, bands: [[520, 110, 0.04], [900, 250, 0.012]]}
      water: {amount: {low: 3, high: 9}, bands: [[1450, 100, 0.008], [1940, 100, 0.02]]}
    libs:
      range: [229, 876]
      points: 4000
      fwhm: 0.5  # Three channels, so that the paper's median filter spares the lines.
      depth_mm: 0.05
      baseline: 0.02
      noise: 0.002
      parts:
        - &pellets
          name: worm-cast
          count: 30
          composition: &usual
            C: {low: 18, high: 26}
            O: 38
            H: 3
            N: 1.5
            Si: {low: 12, high: 20}
            Al: {low: 2.5, high: 4.5}
            Fe: {low: 1.5, high: 2.5}
            Ca: {low: 2, high: 4}
            Mg: {low: 0.6, high: 1.2}
            Na: {low: 0.2, high: 0.6}
            P: {low: 1.2, high: 1.9}
            K: {low: 2.5, high: 3.3}
          temperature: {low: 8500, high: 10000}
          density: {low: 6.0e+16, high: 1.4e+17}
          augmentations: 3
          split: train
          hold_out: {test: 6}
        - <<: *pellets
          name: straw
          composition: {<<: *usual, C: {low: 26, high: 34}, P: {low: 0.5, high: 1.1}, K: {low: 1.5, high: 2.2}}
        - <<: *pellets
          name: sheep
          composition: {<<: *usual, Fe: {low: 0.8, high: 1.6}, P: {low: 0.9, high: 1.6}, K: {low: 0.9, high: 1.6}}
        - <<: *pellets
          name: chicken
          composition: {<<: *usual, Ca: {low: 6, high: 10}, P: {low: 2.0, high: 2.9}, K: {low: 1.7, high: 2.5}}
target: [P, K]
split: {column: split, folds: 10, group: none}
search: {engine: local}

rivals:
  svr:
    <<: &whole
      fusion: high
      search: {trials: 8, engine: local, ensemble: false}
      sensor_preprocess:
        libs: [median, normalize, airpls]
        nir: [msc, savgol: {derivative: 1}]
    name: SVR, whole spectra
    models: svm
  pls: {<<: *whole, name: "PLS, whole spectra", models: pls}
  trees: {<<: *whole, name: "Extra trees, whole spectra", models: &trees {extra-trees: {max_features: 1.0}}}
  svr-shap:
    <<: [&selected {fusion: mid, search: {trials: 24, engine: local, ensemble: false}}, *whole]
    name: SVR, SHAP channels
    models: svm
  pls-shap: {<<: [*selected, *whole], name: "PLS, SHAP channels", models: pls}
  trees-shap: {<<: [*selected, *whole], name: "Extra trees, SHAP channels", models: *trees}

sizes:
  quick: {}
  # Only to see that it runs.
  smoke:
    data.simulate.libs.points: 1000
    data.simulate.libs.fwhm: 2
    split.folds: 3
    search.trials: 4
    rivals: {}
  full:
    data.simulate.points: 2101
    data.simulate.libs.points: 22015
    data.simulate.libs.fwhm: 0.1
