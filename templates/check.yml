# The GitLab CI/CD component. docs/gitlab.md tells how to use it.
spec:
  component: [sha]
  inputs:
    project:
      description: The path of the project that holds this component, such as `tools/evalgate`. It is installed from there.
      regex: ^[\w.-]+(/[\w.-]+)+$
    name:
      description: The job's name. Each root needs its own.
      default: evalgate
    stage:
      description: The job's stage. It waits for no other job.
      default: test
    root:
      description: The folder of evalgate.yaml, from the top of the repository.
      default: .
    extras:
      description: Extras to install, apart by commas, such as `parquet,xlsx`.
      default: ""
    image:
      description: An image with Git and Python 3.11 or later, and with git-lfs if evidence is stored in it.
      default: python:3.12
    comment:
      description: With `false`, write no note on the merge request.
      type: boolean
      default: true
---
"$[[ inputs.name ]]":
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  needs: []
  # What the project's other jobs share must not run here: the check runs none of the change's code.
  before_script: []
  after_script: []
  cache: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # Two green merge requests can merge into a judge that nobody qualified.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    EVALGATE_PROJECT: $[[ inputs.project ]]
    EVALGATE_COMMIT: $[[ component.sha ]]
    EVALGATE_ROOT: $[[ inputs.root ]]
    EVALGATE_EXTRAS: $[[ inputs.extras ]]
    EVALGATE_COMMENT: $[[ inputs.comment ]]
  script:
    # GitLab delivers only this file, so the same commit of the rest is fetched.
    # -I keeps the working folder and PYTHONPATH off sys.path, so no module of the checkout is ever imported.
    - |
      tools=$(mktemp -d)
      git init --quiet "$tools/source"
      git -C "$tools/source" -c credential.helper= \
        -c 'credential.helper=!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f' \
        fetch --quiet --depth=1 "$CI_SERVER_URL/$EVALGATE_PROJECT.git" "$EVALGATE_COMMIT"
      git -C "$tools/source" checkout --quiet FETCH_HEAD
      python=$(python3 -I "$tools/source/ci/install.py" "$tools/venv" "$EVALGATE_EXTRAS")
    - |
      rm -rf evalgate-report
      status=0
      "$python" -I -m evalgate check "--root=$EVALGATE_ROOT" --output evalgate-report/report.json \
        --output evalgate-report/report.html --output evalgate-report/junit.xml \
        --code-quality evalgate-report/code-quality.json || status=$?
    - |
      set -- --no-decision "--root=$EVALGATE_ROOT"
      if [ "$status" -lt 5 ] && [ -f evalgate-report/report.json ]; then
        set -- evalgate-report/report.json "--report-url=$CI_JOB_URL/artifacts/file/evalgate-report/report.html"
      fi
      if [ "$EVALGATE_COMMENT" != false ]; then
        "$python" -I -m evalgate comment "$@" ||
          echo "The note could not be written, so it may be out of date. The check stands."
      fi
    - exit "$status"
  artifacts:
    when: always
    paths: [evalgate-report/]
    reports:
      junit: evalgate-report/junit.xml
      codequality: evalgate-report/code-quality.json
