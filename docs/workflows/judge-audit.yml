# Audits every task each Monday, and keeps one issue up to date. A high finding or invalid evidence fails the run.
name: Judge audit

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: judge-audit

jobs:
  audit:
    name: Audit
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      issues: write # for the tracking issue
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # pinned evidence, and changes of judge, are in the history
          persist-credentials: false

      - uses: OWNER/evalgate@REF
        with:
          check: "false"

      - name: Audit
        run: evalgate audit --output "$RUNNER_TEMP/audit.md" --output "$RUNNER_TEMP/audit.json" --output "$RUNNER_TEMP/audit.html"

      - name: Update the tracking issue
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          report=$RUNNER_TEMP/audit.md
          cat "$report" >> "$GITHUB_STEP_SUMMARY"
          due=$(jq '.exit_code != 0 or any(.checks[]; .status == "finding")' "$RUNNER_TEMP/audit.json")
          gh label create judge-audit --force --color d93f0b
          issue=$(gh issue list --label judge-audit --state open --json number --jq '.[0].number // empty')
          if [ -n "$issue" ]; then
            gh issue edit "$issue" --body-file "$report"
            [ "$due" = true ] || gh issue close "$issue"
          elif [ "$due" = true ]; then
            gh issue create --label judge-audit --title "Judge audit" --body-file "$report"
          fi

      - uses: actions/upload-artifact@v4 # on GitHub Enterprise Server, v3
        if: ${{ !cancelled() }}
        with:
          name: judge-audit
          path: ${{ runner.temp }}/audit.*
