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
  comment-author:
    description: The login that `token` comments as. Needed only for a GitHub App's token, such as `my-app[bot]`.
    default: ""
  token:
    description: Reads reviews, writes the comment, and fetches history if the checkout kept no credentials.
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

runs:
  using: composite
  steps:
    - id: python
      if: inputs.python == ''
      uses: actions/setup-python@v6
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
        "$PYTHON" -I -m venv "$venv"
        python=$venv/bin/python
        [ -e "$python" ] || python=$venv/Scripts/python.exe
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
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
        BASE_BRANCH: ${{ github.event.pull_request.base.ref || github.event.repository.default_branch }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        # The change may have moved the root away.
        inside=$ROOT
        until [ -d "$inside" ]; do inside=$(dirname -- "$inside"); done

        # Credentials that the checkout kept must serve: Git LFS cannot drop a header, and would send both.
        kept=$(git -C "$inside" config --get-urlmatch http.extraheader "$GITHUB_SERVER_URL/" || true)
        if [ -n "$GITHUB_TOKEN" ] && ! grep -qi '^authorization:' <<< "$kept"; then
          secret=$(printf 'x-access-token:%s' "$GITHUB_TOKEN" | base64 | tr -d '\n')
          index=${GIT_CONFIG_COUNT:-0}
          export "GIT_CONFIG_KEY_$index=http.$GITHUB_SERVER_URL/.extraheader"
          export "GIT_CONFIG_VALUE_$index=Authorization: Basic $secret" GIT_CONFIG_COUNT=$((index + 1))
        fi

        is_shallow() { [ "$(git -C "$inside" rev-parse --is-shallow-repository)" = true ]; }
        fetch() {
          git -C "$inside" fetch --quiet --no-recurse-submodules "$@" "$(git -C "$inside" rev-parse HEAD)" || return 5
        }

        reports=$(mktemp -d "$RUNNER_TEMP/evalgate-report.XXXXXX")
        check() {
          "$EVALGATE" check "--root=$ROOT" ${BASE:+"--base=$BASE"} \
            --output "$reports/report.json" --output "$reports/junit.xml"
        }

        # Most changes need only the parents of the checkout, and the tips of the two sides.
        tips=(${BASE_BRANCH:+"+refs/heads/$BASE_BRANCH:refs/remotes/origin/$BASE_BRANCH"} ${PULL_HEAD:+"$PULL_HEAD"})
        status=0
        if is_shallow; then
          fetch --no-tags --deepen=1 origin && fetch --no-tags origin "${tips[@]}" || status=$?
        fi
        [ "$status" != 0 ] || check || status=$?
        if [ "$status" = 5 ] && is_shallow; then
          echo "Fetching the whole history, to check again."
          status=0
          # The checkout can leave the event's tag as a plain ref, which Git replaces only by force.
          fetch --force --tags --unshallow origin '+refs/heads/*:refs/remotes/origin/*' && check || status=$?
        fi

        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        if [ "$status" != 5 ] && [ -f "$reports/report.json" ]; then
          printf 'report=%s\njunit=%s\n' "$reports/report.json" "$reports/junit.xml" >> "$GITHUB_OUTPUT"
        else
          echo "::error title=evalgate::There is no decision. The log of this step says why."
        fi

    - name: Comment
      if: inputs.check != 'false' && inputs.comment != 'false' && github.event.pull_request
      shell: bash
      env:
        EVALGATE: ${{ steps.launcher.outputs.evalgate }}
        ROOT: ${{ inputs.root || '.' }}
        REPORT: ${{ steps.check.outputs.report }}
        AUTHOR: ${{ inputs.comment-author }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        if [ -n "$REPORT" ]; then subject=("$REPORT"); else subject=(--no-decision "--root=$ROOT"); fi
        "$EVALGATE" comment "${subject[@]}" ${AUTHOR:+"--author=$AUTHOR"} ||
          echo "::warning title=evalgate::The comment could not be written, so it may be out of date. The check stands."

    - name: Exit with the gate's status
      if: inputs.check != 'false'
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.exit-code }}
      run: exit "${STATUS:-5}"
