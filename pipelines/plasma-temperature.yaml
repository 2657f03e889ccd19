# Plasma temperature from simulated LIBS spectra of rocks: our searched net, beside PLS and the
# published net. docs/plasma-temperature.md has the results. `--size full` is the paper's scale.
name: Searched net
data:
  name: plasma-grid
  simulate:
    baseline: 0.02
    noise: 0.001
    parts:
      - name: grid
        composition: rocks
        count: 29
        temperature: [8000, 9000, 10000, 11000, 12000, 13000, 14000, 15000, 16000]
        density: &densities [1.0e+16, 5.0e+16, 1.0e+17]
        augmentations: 5
        split: train
        hold_out: {validation: 30, test: 30}
      # Other rocks, with other baselines, at temperatures off the grid.
      - &unseen
        name: unseen
        composition: rocks
        count: 300
        temperature: {low: 8000, high: 16000}
        density: *densities
        split: test
        seed: 100
  replicates: each
target: temperature
split: {column: split, folds: 1, breakdown: part, group: none}
preprocess:
  - [offset: &continuum {quantile: 0.3, window: 100}, compress: {by: asinh, of: maximum, knee: 0.1}]
  - [offset: *continuum, compress: {by: asinh, of: maximum, knee: 0.03}]
models:
  dense: {hidden: [64, 64, 64], components: [24, 32], batch_size: 128, epochs: 400}
search: {trials: 6, engine: local, ensemble: false}
seeds: 3
evidence:
  pca:
  relevance: {by: composition}
  taylor:
  prototypes:
  sensitivity:
  knock-out:
  saha-boltzmann: {elements: [Fe, Ti, Si, Mg, Ca], density: electron_density}

rivals:
  random:
    name: Searched net, trained on random plasmas
    data.name: plasma-random
    data.simulate.parts:
      - name: random
        composition: rocks
        count: 2000
        temperature: {low: 8000, high: 16000}
        density: *densities
        split: train
        hold_out: {validation: 300}
      - *unseen
    search.trials: 3
    <<: &plain {seeds: 1, evidence: []}
  pls:
    <<: *plain
    name: PLS
    preprocess: none
    models:
      pls:
        components: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46, 48, 50]
    split.folds: 10
  paper:
    <<: *plain
    name: The paper's net
    preprocess: none
    models:
      dense:
        hidden: [2000, 1000, 500]
        components: null
        activation: relu
        nonnegative: true
        standardize: false
        dropout: 0.2
        l1: 10
        l2: 1
        learning_rate: 1.0e-5
        weight_decay: 0
        schedule: constant
        batch_size: 32
        epochs: 20

sizes:
  quick: {}
  # Only to see that it runs.
  smoke:
    data.simulate.points: 2000
    data.simulate.parts.0.augmentations: 1
    data.simulate.parts.1.count: 30
    models.dense.epochs: 60
    search.trials: 1
    seeds: 1
    evidence: [relevance]
    rivals: {}
  full:
    data.simulate.parts.0.augmentations: 25
    search.trials: 12
    rivals.random.data.simulate.parts.0.count: 6525
    rivals.random.search.trials: 6
    rivals.paper.models.dense.epochs: 300
