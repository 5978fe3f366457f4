# The paper profile. docs/pipeline.md explains the stages.
vars:
  - ../../params.yaml:methods

stages:
  plan:
    wdir: ../..
    cmd: flipbench stage --profile paper
    always_changed: true
    outs:
      - .flipbench/stages/paper/keys: {cache: false}

  train:
    foreach: ${methods}
    do:
      wdir: ../..
      cmd: flipbench stage --profile paper --method ${key}
      deps:
        - .flipbench/stages/paper/keys/${key}
      outs:
        - .flipbench/stages/paper/receipts/${key}: {cache: false}

  report:
    wdir: ../..
    cmd: flipbench report --profile paper --quiet
    deps:
      - .flipbench/stages/paper/keys/_report
      - .flipbench/stages/paper/receipts
    outs:
      - reports/paper/table1.md: {cache: false, persist: true}
      - reports/paper/table1.tex: {cache: false, persist: true}
      - reports/paper/leaderboard.csv: {cache: false, persist: true}
    metrics:
      - reports/paper/metrics.json: {cache: false, persist: true}
