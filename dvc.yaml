# The demo profile. docs/pipeline.md explains the stages.
stages:
  plan:
    cmd: flipbench stage --profile demo
    always_changed: true
    outs:
      - .flipbench/stages/demo/keys: {cache: false}

  train:
    foreach: ${methods}
    do:
      cmd: flipbench stage --profile demo --method ${key}
      deps:
        - .flipbench/stages/demo/keys/${key}
      outs:
        - .flipbench/stages/demo/receipts/${key}: {cache: false}

  report:
    cmd: flipbench report --profile demo --quiet
    deps:
      - .flipbench/stages/demo/keys/_report
      - .flipbench/stages/demo/receipts
    outs:
      - reports/demo/table1.md: {cache: false, persist: true}
      - reports/demo/table1.tex: {cache: false, persist: true}
      - reports/demo/leaderboard.csv: {cache: false, persist: true}
    metrics:
      - reports/demo/metrics.json: {cache: false, persist: true}
