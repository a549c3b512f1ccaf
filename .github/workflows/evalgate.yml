# Checks this repository's example, through the action.
name: evalgate

# The check has no path filter and no `if`: the first leaves a required check pending, and the second lets it pass.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` is a change of base
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  check:
    # A run that judges no change must not report under the required check's name.
    name: ${{ contains(fromJSON('["schedule", "workflow_dispatch"]'), github.event_name) && 'stored comparisons' || 'evalgate' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # to read the reviews, and to write the comment
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] the checked-out copy is the one to test

  # A review starts a run of its own, and the run of the push stays red. Once the check passes, this re-runs that one.
  rerun:
    needs: check
    if: github.event.review.state == 'approved' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write # in a job of its own, which checks out and installs nothing
    steps:
      - shell: bash
        env:
          TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          api() { curl -fsS -X "$1" -H "Authorization: Bearer $TOKEN" -H "Accept: application/vnd.github+json" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/$2"; }
          red=$(api GET "workflows/$(basename "${GITHUB_WORKFLOW_REF%%@*}")/runs?event=pull_request&head_sha=$HEAD" |
            jq '.workflow_runs | max_by(.id) | select(.conclusion == "failure") | .id')
          [ -z "$red" ] || api POST "runs/$red/rerun-failed-jobs"
