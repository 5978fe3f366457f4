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

  occlusion:
    cmd: flipbench occlude --profile demo
    deps:
      - .flipbench/stages/demo/keys/_occlusion
      - .flipbench/stages/demo/receipts
    outs:
      - .flipbench/stages/demo/occlusion: {cache: false}

  report:
    cmd: flipbench report --profile demo --quiet
    deps:
      - .flipbench/stages/demo/keys/_report
      - .flipbench/stages/demo/receipts
      - .flipbench/stages/demo/occlusion
    outs:
      - reports/demo/leaderboard.csv: &kept {cache: false, persist: true}
      - reports/demo/leaderboard.html: *kept
      - reports/demo/table1.md: *kept
      - reports/demo/table1.tex: *kept
      - reports/demo/table1.csv: *kept
      - reports/demo/table2.md: *kept
      - reports/demo/table2.tex: *kept
      - reports/demo/table2.csv: *kept
      - reports/demo/ablations.md: *kept
      - reports/demo/ablations.tex: *kept
      - reports/demo/ablations.csv: *kept
      - reports/demo/variations.md: *kept
      - reports/demo/variations.tex: *kept
      - reports/demo/variations.csv: *kept
      - reports/demo/claims.md: *kept
      - reports/demo/claims.tex: *kept
      - reports/demo/claims.csv: *kept
    metrics:
      - reports/demo/metrics.json: *kept
    plots:
      - reports/demo/figures: *kept
