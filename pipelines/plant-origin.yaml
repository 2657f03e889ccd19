# The origin of simulated plant tablets: our compact net on all 22,015 channels, beside the paper's
# models. docs/plant-origin.md has the results. For measured spectra, replace `data` with
#   data: {spectra: tablets.csv, kind: libs, replicates: each}
# where the file has a column `class`, and the spectra of one tablet share an id.
name: Compact net, all channels
data:
  name: origins
  replicates: each
  simulate:
    range: [229, 878]
    points: 22015
    resolving_power: 5000
    depth_mm: 1
    baseline: 0.01
    noise: 0.002
    photon_noise: 0.02
    faintest: 0.0002
    parts:
      - name: tablet
        # Made-up contents in weight per cent. These are the same for every origin.
        composition: {C: 44, H: 6, O: 44, N: 2, K: 1.5, Ca: 1, Si: 0.4, P: 0.2, Ti: 0.004, Cu: 0.001}
        classes:
          origin-01: {Mg: 0.26, Na: 0.029, Al: 0.1, Fe: 0.062, Mn: 0.017, Sr: 0.0057, Ba: 0.0079}
          origin-02: {Mg: 0.35, Na: 0.023, Al: 0.051, Fe: 0.048, Mn: 0.02, Sr: 0.0022, Ba: 0.0046}
          origin-03: {Mg: 0.16, Na: 0.023, Al: 0.066, Fe: 0.054, Mn: 0.023, Sr: 0.0072, Ba: 0.0048}
          origin-04: {Mg: 0.4, Na: 0.024, Al: 0.09, Fe: 0.082, Mn: 0.021, Sr: 0.0039, Ba: 0.0036}
          origin-05: {Mg: 0.21, Na: 0.032, Al: 0.056, Fe: 0.056, Mn: 0.019, Sr: 0.006, Ba: 0.0054}
          origin-06: {Mg: 0.28, Na: 0.024, Al: 0.076, Fe: 0.079, Mn: 0.034, Sr: 0.0032, Ba: 0.0085}
          origin-07: {Mg: 0.4, Na: 0.039, Al: 0.088, Fe: 0.054, Mn: 0.033, Sr: 0.0099, Ba: 0.0094}
          origin-08: {Mg: 0.4, Na: 0.034, Al: 0.052, Fe: 0.06, Mn: 0.025, Sr: 0.0032, Ba: 0.0057}
          origin-09: {Mg: 0.29, Na: 0.038, Al: 0.053, Fe: 0.048, Mn: 0.017, Sr: 0.0033, Ba: 0.0092}
          origin-10: {Mg: 0.21, Na: 0.034, Al: 0.073, Fe: 0.1, Mn: 0.032, Sr: 0.0062, Ba: 0.0023}
          origin-11: {Mg: 0.25, Na: 0.038, Al: 0.11, Fe: 0.048, Mn: 0.038, Sr: 0.0031, Ba: 0.004}
          origin-12: {Mg: 0.35, Na: 0.031, Al: 0.16, Fe: 0.064, Mn: 0.016, Sr: 0.0044, Ba: 0.0034}
        count: 10
        spread: 0.1
        shots: 16
        temperature: 8500
        density: 5.0e+16
        jitter: {temperature: 0.03, density: 0.15, energy: 0.15, composition: 0.05}
        split: train
        hold_out: {validation: 2, test: 2}
target: class
split: {folds: 1}
preprocess: [wavelet, normalize]
models: {cnn: {epochs: 15}}
search: {trials: 1, engine: local, ensemble: false}
evidence: [saliency, layers, confusion]

rivals:
  lda: {name: "LDA, all channels", models: lda, evidence: []}
  knn: {name: "kNN, all channels", models: knn, evidence: []}
  svm:
    name: SVM, all channels
    <<: &svm {models: {svm: {width: [0.5, 1, 2, 4, 8]}}, search.trials: 5, evidence: []}
  svm-forest:
    <<: *svm
    name: SVM, the forest's channels
    preprocess: &forest [wavelet, normalize, variance-knee, forest-elimination: {trees: 50}]
    evidence: {selection: {folds: 3}}
  # Below the full size, the published nets have a quarter of their kernels, and fewer epochs.
  cnn1-forest:
    name: 1D-CNN1, the forest's channels
    preprocess: *forest
    models: {deep-cnn: {architecture: 1d-cnn1, scale: 0.25, epochs: 30}}
    evidence: []

sizes:
  quick: {}
  # Only to see that it runs.
  smoke:
    data.simulate.points: 2000
    data.simulate.resolving_power: 500
    data.simulate.parts.0.shots: 2
    models.cnn.epochs: 3
    evidence: [confusion]
    rivals: {}
  medium:
    rivals.cnn2-forest:
      name: 1D-CNN2, the forest's channels
      models: {deep-cnn: {architecture: 1d-cnn2, scale: 0.25, epochs: 30}}
      <<: &chosen {preprocess: *forest, evidence: []}
    rivals.2d-150:
      name: 2D-CNN, rows of 150
      models: {deep-cnn: {row_length: 150, scale: 0.25, epochs: 12}}
      evidence: []
  # The paper's whole table with its nets at their published size, which wants a GPU.
  full:
    search.trials: 4
    rivals.cnn1-forest.models: &cnn1 {deep-cnn: {architecture: 1d-cnn1, epochs: 60}}
    rivals.2d-110:
      name: 2D-CNN, rows of 110
      models: {deep-cnn: {row_length: 110, epochs: 60}}
      evidence: []
    rivals.2d-150:
      name: 2D-CNN, rows of 150
      models: {deep-cnn: {row_length: 150, epochs: 60}}
      evidence: []
    rivals.2d-200:
      name: 2D-CNN, rows of 200
      models: {deep-cnn: {row_length: 200, epochs: 60}}
      evidence: []
    rivals.cnn1: {name: "1D-CNN1, all channels", models: *cnn1, evidence: []}
    rivals.cnn2:
      name: 1D-CNN2, all channels
      models: &cnn2 {deep-cnn: {architecture: 1d-cnn2, epochs: 60}}
      evidence: []
    rivals.lda-knee:
      name: LDA, above the knee
      models: lda
      <<: &knee {preprocess: [wavelet, normalize, variance-knee], evidence: []}
    rivals.knn-knee: {<<: *knee, name: "kNN, above the knee", models: knn}
    rivals.svm-knee: {<<: [*knee, *svm], name: "SVM, above the knee"}
    rivals.cnn1-knee: {<<: *knee, name: "1D-CNN1, above the knee", models: *cnn1}
    rivals.cnn2-knee: {<<: *knee, name: "1D-CNN2, above the knee", models: *cnn2}
    rivals.lda-forest: {<<: *chosen, name: "LDA, the forest's channels", models: lda}
    rivals.knn-forest: {<<: *chosen, name: "kNN, the forest's channels", models: knn}
    rivals.cnn2-forest: {<<: *chosen, name: "1D-CNN2, the forest's channels", models: *cnn2}
