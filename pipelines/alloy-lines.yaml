# Sixteen simulated alloys from three weighted lines, beside the paper's other feature sets.
# docs/line-selection.md has the results. For measured shots, replace `data` with
#   data: {spectra: shots.csv, kind: libs, replicates: each}
# where the file has a column `class`, and the shots of one spot share an id.
name: Three weighted lines
data:
  name: alloys
  replicates: each
  simulate:
    range: [200, 1000]
    points: 12288
    fwhm: 0.1
    depth_mm: 0.01
    baseline: 0.01
    noise: 0.002
    photon_noise: 0.02
    faintest: 0.001
    parts:
      - name: spot
        # Made-up grades in weight per cent. All hold some iron, the paper's internal standard.
        composition: {Fe: 0.05}
        classes:
          Al-1: {Al: 93, Cu: 4.2, Mg: 1.4, Mn: 0.6, Si: 0.3, Fe: 0.4}
          Al-2: {Al: 93, Cu: 3.2, Mg: 0.9, Mn: 0.3, Si: 2.0, Fe: 0.5}
          Cu-1: {Cu: 61, Zn: 37.5, Sn: 1.0, Pb: 0.2, Ni: 0.1, Fe: 0.04}
          Cu-2: {Cu: 84.5, Zn: 15.2, Sn: 0.05, Pb: 0.03, Ni: 0.05, Fe: 0.03}
          Cu-3: {Cu: 87, Zn: 12.8, Sn: 0.02, Pb: 0.01, Ni: 0.02, Fe: 0.01}
          Cu-4: {Cu: 93.4, Zn: 6.3, Sn: 0.1, Pb: 0.06, Ni: 0.1, Fe: 0.07}
          Cu-5: {Cu: 95, Zn: 4.8, Sn: 0.06, Pb: 0.03, Ni: 0.06, Fe: 0.04}
          Cu-6: {Cu: 96.5, Zn: 3.4, Sn: 0.03, Pb: 0.01, Ni: 0.02, Fe: 0.02}
          Cu-7: {Cu: 99.9, Fe: 0.003}
          Fe-1: {Fe: 92, C: 2.9, Si: 1.2, Mn: 0.5, Ni: 2.2, Cr: 0.6, Mo: 0.9}
          Fe-2: {Fe: 99, C: 0.1, Si: 0.3, Mn: 0.4, Ni: 0.1, Cr: 0.1, Mo: 0.05}
          Fe-3: {Fe: 94, C: 0.8, Si: 0.8, Mn: 0.9, Ni: 1.0, Cr: 2.2, Mo: 0.5}
          Fe-4: {Fe: 95, C: 2.9, Si: 0.3, Mn: 0.2, Ni: 0.6, Cr: 0.6, Mo: 0.5}
          Fe-5: {Fe: 90, C: 0.5, Si: 1.4, Mn: 0.2, Ni: 4.1, Cr: 2.6, Mo: 1.5}
          Fe-6: {Fe: 87, C: 2.7, Si: 1.3, Mn: 1.1, Ni: 4.3, Cr: 2.8, Mo: 0.3}
          Fe-7: {Fe: 94, C: 2.7, Si: 3.4, Mn: 0.3, Ni: 0.06, Cr: 0.1, Mo: 0.02}
        count: 10
        spread: 0.05
        shots: 10
        temperature: 10000
        density: 1.0e+17
        jitter: {temperature: 0.05, density: 0.2, energy: 0.25, composition: 0.05}
        split: train
        hold_out: {test: 3}
target: class
split: {folds: 5}
preprocess: [normalize: &rms {by: rms}, informative-lines: {lines: 3}, autoscale]
models: {svm: {width: [0.5, 1, 2, 4], cost: [1, 10, 100, 1000]}}
search: {trials: 4, engine: local, ensemble: false}
evidence: [selection, line-sets, peak-images, confusion]

rivals:
  full-spectrum:
    name: Full spectrum
    preprocess: [normalize: *rms]
    evidence: []
  tallest:
    name: Three tallest peaks
    preprocess: [normalize: *rms, tallest-peaks: {lines: 3}, autoscale]
    evidence: []
  plain:
    name: Three plain lines
    preprocess: [normalize: *rms, informative-lines: {lines: 3, neighbours: 0}, autoscale]
    evidence: []
  ten:
    name: Ten weighted lines
    preprocess: [normalize: *rms, informative-lines: {lines: 10}, autoscale]
    evidence: []
  ours:
    name: Ten weighted lines, by lda-kernel
    preprocess: [offset, normalize, compress, informative-lines: {lines: 10}, autoscale]
    models: lda-kernel
    evidence: []

sizes:
  quick: {}
  # Only to see that it runs.
  smoke:
    data.simulate.points: 3072
    data.simulate.fwhm: 0.4
    data.simulate.parts.0.count: 5
    data.simulate.parts.0.shots: 3
    data.simulate.parts.0.hold_out.test: 1
    split.folds: 2
    search.trials: 1
    evidence: [confusion]
    rivals: {}
  full:
    split.folds: 10
    rivals.maximum:
      name: Three weighted lines, by the maximum
      preprocess: [normalize: {by: maximum}, informative-lines, autoscale]
      evidence: []
    rivals.standard:
      name: Three weighted lines, by Fe II 259.94 nm
      preprocess: [offset, internal-standard: {line: 259.94}, informative-lines, autoscale]
      evidence: []
    rivals.searched:
      name: The default search
      preprocess: auto
      models: auto
      search: {}
      evidence: []
