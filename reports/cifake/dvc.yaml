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

  occlusion:
    wdir: ../..
    cmd: flipbench occlude --profile cifake
    deps:
      - .flipbench/stages/cifake/keys/_occlusion
      - .flipbench/stages/cifake/receipts
    outs:
      - .flipbench/stages/cifake/occlusion: {cache: false}

  report:
    wdir: ../..
    cmd: flipbench report --profile cifake --quiet
    deps:
      - .flipbench/stages/cifake/keys/_report
      - .flipbench/stages/cifake/receipts
      - .flipbench/stages/cifake/occlusion
    outs:
      - reports/cifake/leaderboard.csv: &kept {cache: false, persist: true}
      - reports/cifake/leaderboard.html: *kept
      - reports/cifake/table1.md: *kept
      - reports/cifake/table1.tex: *kept
      - reports/cifake/table1.csv: *kept
      - reports/cifake/table2.md: *kept
      - reports/cifake/table2.tex: *kept
      - reports/cifake/table2.csv: *kept
      - reports/cifake/ablations.md: *kept
      - reports/cifake/ablations.tex: *kept
      - reports/cifake/ablations.csv: *kept
      - reports/cifake/variations.md: *kept
      - reports/cifake/variations.tex: *kept
      - reports/cifake/variations.csv: *kept
      - reports/cifake/claims.md: *kept
      - reports/cifake/claims.tex: *kept
      - reports/cifake/claims.csv: *kept
    metrics:
      - reports/cifake/metrics.json: *kept
    plots:
      - reports/cifake/figures: *kept
