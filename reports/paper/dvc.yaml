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

  occlusion:
    wdir: ../..
    cmd: flipbench occlude --profile paper
    deps:
      - .flipbench/stages/paper/keys/_occlusion
      - .flipbench/stages/paper/receipts
    outs:
      - .flipbench/stages/paper/occlusion: {cache: false}

  report:
    wdir: ../..
    cmd: flipbench report --profile paper --quiet
    deps:
      - .flipbench/stages/paper/keys/_report
      - .flipbench/stages/paper/receipts
      - .flipbench/stages/paper/occlusion
    outs:
      - reports/paper/leaderboard.csv: &kept {cache: false, persist: true}
      - reports/paper/leaderboard.html: *kept
      - reports/paper/table1.md: *kept
      - reports/paper/table1.tex: *kept
      - reports/paper/table1.csv: *kept
      - reports/paper/table2.md: *kept
      - reports/paper/table2.tex: *kept
      - reports/paper/table2.csv: *kept
      - reports/paper/ablations.md: *kept
      - reports/paper/ablations.tex: *kept
      - reports/paper/ablations.csv: *kept
      - reports/paper/variations.md: *kept
      - reports/paper/variations.tex: *kept
      - reports/paper/variations.csv: *kept
      - reports/paper/claims.md: *kept
      - reports/paper/claims.tex: *kept
      - reports/paper/claims.csv: *kept
      # Plain outputs, because `dvc metrics` and `dvc plots` warn of a profile that has not run.
      - reports/paper/metrics.json: *kept
      - reports/paper/figures: *kept
