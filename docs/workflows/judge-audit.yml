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
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          fetch-depth: 0 # pinned evidence, and changes of judge, are in the history
          persist-credentials: false

      - uses: OWNER/evalgate@REF
        with:
          check: "false"

      - name: Audit
        env:
          GITHUB_TOKEN: ${{ github.token }} # for evidence in Git LFS
        run: evalgate audit --output "$RUNNER_TEMP/audit.md" --output "$RUNNER_TEMP/audit.json" --output "$RUNNER_TEMP/audit.html"

      - name: Update the tracking issue
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }} # the name that gh reads for an Enterprise Server
          GH_REPO: ${{ github.repository }}
        run: |
          export GH_HOST=${GITHUB_SERVER_URL#*://} # or gh would send the token to github.com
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

      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        continue-on-error: true # it does not work on GitHub Enterprise Server
        if: ${{ !cancelled() }}
        with:
          name: judge-audit
          path: ${{ runner.temp }}/audit.*
