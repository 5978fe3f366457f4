# The cifake profile. docs/pipeline.md explains the stages.
vars:
  - ../../params.yaml:methods

stages:
  plan:
    wdir: ../..
    cmd: flipbench stage --profile cifake
    always_changed: true
    outs:
      - .flipbench/stages/cifake/keys: {cache: false}

  train:
    foreach: ${methods}
    do:
      wdir: ../..
      cmd: flipbench stage --profile cifake --method ${key}
      deps:
        - .flipbench/stages/cifake/keys/${key}
      outs:
        - .flipbench/stages/cifake/receipts/${key}: {cache: false}

  report:
    wdir: ../..
    cmd: flipbench report --profile cifake --quiet
    deps:
      - .flipbench/stages/cifake/keys/_report
      - .flipbench/stages/cifake/receipts
    outs:
      - reports/cifake/table1.md: {cache: false, persist: true}
      - reports/cifake/table1.tex: {cache: false, persist: true}
      - reports/cifake/leaderboard.csv: {cache: false, persist: true}
    metrics:
      - reports/cifake/metrics.json: {cache: false, persist: true}
