# Counting the fluorophores in simulated EEMs, and where each net looks while it does: our focused
# net beside the published one on raw and cut matrices, and with CBAM. docs/eem-attention.md has
# the results. `--size full` is the paper's scale, which wants a GPU.
name: Focused net
data:
  name: simulated-waters
  simulate: {kind: eem, samples: 886, components: [3, 4, 5], shares: [422, 198, 266]}
target: components
task: classification
split: {test_fraction: 0.2, folds: 1}
preprocess: [compress: {by: asinh, knee: 0.4}]
models:
  # The noise that it trains in takes twice the epochs to fit.
  alexnet-focused: {level: 0.42, epochs: 70, learning_rate: 5.0e-3, weight_decay: 0.03}
search: {trials: 1, engine: local}
seeds: 6
evidence:
  attention: &attention {methods: [gradcam, hirescam, relevance]}
  gradcam:
  attention-graph:

rivals:
  raw:
    name: Raw
    preprocess: none
    models:
      alexnet: &training {epochs: 35, learning_rate: 5.0e-3, weight_decay: 0.03}
    evidence: &examined {attention: *attention, gradcam: {}}
  cut:
    name: Cut
    preprocess: &cut [descatter: {fill: zero, zero_below: false}]
    models: {alexnet: *training}
    evidence: *examined
  cbam:
    name: Cut + CBAM
    preprocess: *cut
    models: {alexnet-cbam: *training}
    evidence: *examined

sizes:
  quick: {}
  # Only to see that it runs.
  smoke:
    data.simulate.samples: 90
    models.alexnet-focused.epochs: 4
    seeds: 1
    evidence: [gradcam]
    rivals: {}
  full:
    models.alexnet-focused.epochs: 100
    models.alexnet-focused.width: 0.25
    models.alexnet-focused.learning_rate: 3.0e-3
    rivals.raw.models.alexnet: &published
      width: 1
      size: 224
      dropout: 0.5
      epochs: 100
      batch_size: 32
      learning_rate: 1.0e-4
      weight_decay: 0
      schedule: constant
    rivals.cut.models.alexnet: *published
    rivals.cbam.models.alexnet-cbam: *published
