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
      actions: write # to run the red check again after an approval
    steps:
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] the checked-out copy is the one to test
