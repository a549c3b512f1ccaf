name: evalgate
description: Check a change to an LLM judge against the base's policy, and comment on the pull request.
branding: {icon: check-square, color: green}

inputs:
  root:
    description: The folder of evalgate.yaml, from the top of the workspace.
    default: .
  base:
    description: Judge the change since this revision. By default it is found from the event.
    default: ""
  check:
    description: With `false`, only install. Either way, later steps of the job can run `evalgate`.
    default: "true"
  comment:
    description: With `false`, write no comment on the pull request.
    default: "true"
  attach:
    description: With `false`, do not attach the HTML report to the run.
    default: "true"
  comment-author:
    description: The login that `token` comments as. Needed only for a GitHub App's token, such as `my-app[bot]`.
    default: ""
  token:
    description: Reads reviews, writes the comment, starts a red run again, and fetches what the checkout lacks.
    default: ${{ github.token }}
  extras:
    description: Extras to install, apart by commas, such as `parquet,xlsx`.
    default: ""
  python:
    description: The path of a Python 3.11 or later. By default, actions/setup-python provides one.
    default: ""

outputs:
  decision:
    description: accepted, waived, rejected, invalid_input, inconclusive or awaiting_approval. Empty if there is none.
    value: ${{ steps.check.outputs.decision }}
  exit-code:
    description: The exit status of `evalgate check`.
    value: ${{ steps.check.outputs.exit-code }}
  touches-nothing:
    description: "`true` if the change touches no judge, policy, case or comparison."
    value: ${{ steps.check.outputs.touches-nothing }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.check.outputs.report }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.check.outputs.junit }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.check.outputs.html }}

runs:
  using: composite
  steps:
    - id: python
      if: inputs.python == ''
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.12"
        update-environment: false

    # -I keeps the working folder and PYTHONPATH off sys.path, so no module of the checkout is ever imported.
    - id: install
      name: Install evalgate
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ inputs.python || steps.python.outputs.python-path }}
        PROVIDED: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        unset PYTHONPATH
        # Outside /opt/hostedtoolcache, as in a container, that Python cannot find its own shared library.
        if [ -n "$PROVIDED" ] && [ "$RUNNER_OS" = Linux ]; then
          export LD_LIBRARY_PATH="${PROVIDED%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
          echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        fi
        venv=$(mktemp -d "$RUNNER_TEMP/evalgate-venv.XXXXXX")
        python=$("$PYTHON" -I "$GITHUB_ACTION_PATH/ci/install.py" "$venv" "$EXTRAS")
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: launcher
      name: Put evalgate on the PATH
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LIBRARIES: ${{ steps.install.outputs.libraries }}
      run: | # zizmor: ignore[github-env] the folder is new, and holds only this launcher
        folder=$(mktemp -d "$RUNNER_TEMP/evalgate-bin.XXXXXX")
        {
          echo '#!/usr/bin/env bash'
          [ -z "$LIBRARIES" ] || printf 'export LD_LIBRARY_PATH=%q\n' "$LIBRARIES"
          printf 'exec %q -I -m evalgate "$@"\n' "$PYTHON"
        } > "$folder/evalgate"
        chmod +x "$folder/evalgate"
        echo "$folder" >> "$GITHUB_PATH"
        echo "evalgate=$folder/evalgate" >> "$GITHUB_OUTPUT"

    # Only the word `false` turns the gate off, so that a slip cannot.
    - id: check
      name: Check
      if: inputs.check != 'false'
      shell: bash
      env:
        EVALGATE: ${{ steps.launcher.outputs.evalgate }}
        ROOT: ${{ inputs.root || '.' }}
        BASE: ${{ inputs.base }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/evalgate-report.XXXXXX")
        status=0
        "$EVALGATE" check --fetch "--root=$ROOT" ${BASE:+"--base=$BASE"} \
          --output "$reports/report.json" --output "$reports/junit.xml" --output "$reports/report.html" || status=$?

        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        if [ "$status" != 5 ] && [ -f "$reports/report.json" ]; then
          {
            echo "report=$reports/report.json"
            echo "junit=$reports/junit.xml"
            echo "html=$reports/report.html"
            echo "artifact=${reports##*/}" # two artifacts of a run may not share a name
          } >> "$GITHUB_OUTPUT"
        else
          echo "::error title=evalgate::There is no decision. The log of this step says why."
        fi

    # This fails on GitHub Enterprise Server, and when the storage is full. The comment then has no link.
    - id: attach
      name: Attach the HTML report
      if: inputs.attach != 'false' && steps.check.outputs.html && steps.check.outputs.touches-nothing != 'true'
      continue-on-error: true
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ steps.check.outputs.artifact }}
        path: ${{ steps.check.outputs.html }}

    - name: Comment
      if: inputs.check != 'false' && inputs.comment != 'false' && github.event.pull_request
      shell: bash
      env:
        EVALGATE: ${{ steps.launcher.outputs.evalgate }}
        ROOT: ${{ inputs.root || '.' }}
        REPORT: ${{ steps.check.outputs.report }}
        LINK: ${{ steps.attach.outputs.artifact-url }}
        AUTHOR: ${{ inputs.comment-author }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        if [ -n "$REPORT" ]; then subject=("$REPORT" "--report-url=$LINK"); else subject=(--no-decision "--root=$ROOT"); fi
        "$EVALGATE" comment "${subject[@]}" ${AUTHOR:+"--author=$AUTHOR"} ||
          echo "::warning title=evalgate::The comment could not be written, so it may be out of date. The check stands."

    - name: Run the red check again
      if: steps.check.outputs.exit-code == '0' && github.event.review.state == 'approved'
      shell: bash
      env:
        EVALGATE: ${{ steps.launcher.outputs.evalgate }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        "$EVALGATE" recheck ||
          echo "::notice title=evalgate::If the check of the last push is red, open it and choose Re-run failed jobs."

    - name: Exit with the gate's status
      if: inputs.check != 'false'
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.exit-code }}
      run: exit "${STATUS:-5}"
