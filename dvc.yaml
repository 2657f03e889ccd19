# One stage for each study file in pipelines/. `dvc repro study@tecator` runs just one.
# params.yaml picks their size. `dvc exp run --temp` runs in a copy of the project, which has its
# own src/ but no .venv.
stages:
  study:
    foreach:
      - tecator
      - plasma-temperature
      - alloy-lines
      - plant-origin
      - fertiliser-fusion
      - eem-attention
    do:
      cmd: >-
        PATH="$PATH:$DVC_ROOT/.venv/bin" PYTHONPATH=src
        spectrail train pipelines/${item}.yaml --size ${size} --out results/${item}
      deps:
        - pipelines/${item}.yaml
        - src/spectrail
      outs:
        - results/${item}/model
        - results/${item}/report.html
      metrics:
        - results/${item}/metrics.json:
            cache: false
