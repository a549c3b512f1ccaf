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

      # Install what the judge itself needs here.

      - name: Canary
        env:
          JUDGE_API_KEY: ${{ secrets.JUDGE_API_KEY }}
          GITHUB_TOKEN: ${{ github.token }} # for evidence in Git LFS
        run: evalgate run refusal --canary --format markdown | tee -a "$GITHUB_STEP_SUMMARY" # name your own task
        shell: bash # so that the pipe keeps evalgate's exit status
