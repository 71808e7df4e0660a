# `check` validates params.yaml and writes a spec per stage: its options, and a hash of the code
# that it uses. The other stages depend on their spec, so they rerun only when it matters.
stages:
  check:
    cmd: python -m stages.check
    deps:
      - perceptlab
      - plugins
      - stages
      - pyproject.toml
      - requirements.txt
    params:
      - params.yaml:
    outs:
      - build/checked: {cache: false}
      - build/specs/installed: {cache: false, persist: true}

  generate:
    foreach: ${datasets}
    do:
      cmd: python -m stages.generate ${key}
      deps:
        - build/checked
        - build/specs/data/${key}
      params:
        - datasets.${key}
      outs:
        - data/prepared/${key}.npz

  read:
    foreach: ${files}
    do:
      cmd: python -m stages.read ${key}
      deps:
        - build/checked
        - build/specs/data/${key}
        - ${item.path}
      params:
        - files.${key}
      outs:
        - data/prepared/${key}.npz: {cache: false}    # your rows reach no cache and no remote

  train:
    foreach: ${runs}
    do:
      cmd: python -m stages.train ${key}
      deps:
        - build/specs/train/${key}/spec.json
        - data/prepared/${item.dataset}.npz
      params:
        - runs.${key}
      outs:
        - models/${key}/model.npz
        - models/${key}/outcomes.npz: {push: false}

  evaluate:
    foreach: ${runs}
    do:
      cmd: python -m stages.evaluate ${key}
      deps:
        - build/specs/evaluate/spec.json
        - models/${key}/outcomes.npz
      outs:
        - results/${key}/record.json: {cache: false}
        - results/${key}/classes.csv: {cache: false}
        - results/${key}/importance.csv: {cache: false}
      metrics:
        - results/${key}/metrics.json: {cache: false}
      plots:
        - results/${key}/curves.csv: {cache: false, x: epoch, y: train_loss}
        - results/${key}/confusion.csv:
            {cache: false, x: predicted, y: actual, template: stages/confusion.json}

  plot:
    foreach: ${runs}
    do:
      cmd: python -m stages.plot ${key}
      deps:
        - build/specs/plot/spec.json
        - models/${key}/outcomes.npz
        - results/${key}/record.json
      outs:
        - figures/${key}: {cache: false, persist: true}    # files of your own there are kept
