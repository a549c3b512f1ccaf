# Reruns the active judge each day on the cases of its stored results, and fails unless it still answers alike.
# Nothing that it writes is committed.
name: Judge canary

on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: judge-canary

env:
  TASK: refusal
  CASES: evidence/refusal/cases.csv
  STORED: evidence/refusal/small.jsonl # the active judge's results

jobs:
  canary:
    name: Canary
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: judge-canary # holds the provider's key
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          fetch-depth: 0 # the frozen cases are in the history
          persist-credentials: false

      - uses: OWNER/evalgate@REF
        with:
          check: "false"

      - name: Freeze the cases
        run: |
          stored_at=$(git log -1 --first-parent --format=%H -- "$STORED")
          fingerprint=$(evalgate fingerprint "$TASK")
          mkdir -p canary comparisons
          git cat-file --filters "${stored_at:?$STORED is not committed}:./$CASES" > canary/cases.csv
          cat > comparisons/canary.yaml <<YAML
          task: $TASK
          phase: shadow
          decision: Does the same judge still answer as it did?
          cases: {rev: $stored_at}
          baseline: {path: $STORED, rev: $stored_at, fingerprint: $fingerprint}
          candidate: {path: canary/results.jsonl, fingerprint: $fingerprint}
          requirements:
            pass_rate: {max_shift: 3%}
            agreement: {floor: 90%}
          YAML

      - name: Rerun the judge
        env:
          JUDGE_API_KEY: ${{ secrets.JUDGE_API_KEY }}
        run: ./run-judge canary/cases.csv canary/results.jsonl # your own command, with any cache turned off

      - name: Compare
        run: evalgate check canary --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash # so that the pipe keeps evalgate's exit status
