# Fat in minced meat from measured near-infrared spectra: the demo, on the standard split.
name: Fat in meat (Tecator)
data:
  spectra: example:tecator
  signal: absorbance
  bands: [900, 950]  # Where fat absorbs: the third overtone of C–H.
target: fat
split:
  column: split
  folds: 5
models: [pls, kernel-ridge, svm, extra-trees, dense, cnn]
search:
  engine: ray
  trials: 60

sizes:
  quick: {}
  # Only to see that it runs.
  smoke:
    search: {engine: local, trials: 2}
