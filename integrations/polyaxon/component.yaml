version: 1.1
kind: component
name: evalgate-score
description: Scores one candidate's predictions with a deterministic evaluator.
# The cache goes by the inputs, which are paths. It would answer for a file that has changed since.
cache:
  disable: true
inputs:
  - {name: image, type: str, description: The image built from the Dockerfile beside this file.}
  - {name: evaluator, type: str, description: "NAME@VERSION, such as exact_match@1."}
  - {name: manifest, type: str, description: The manifest's path in the container.}
  - {name: predictions, type: str, description: The predictions' path in the container.}
  - {name: candidate_revision, type: str, description: The candidate that the predictions must name.}
  - {name: minimum_score, type: float, description: The share of cases that must pass.}
  - name: exit_zero_on_rejection
    type: bool
    isOptional: true
    value: false
    description: Let a rejected candidate's run succeed, for pipelines that read `accepted` themselves.
run:
  kind: job
  container:
    image: "{{ image }}"
    command: [evalgate, score]
    # No shell reads these, so each value stays one argument.
    args:
      - "{{ evaluator }}"
      - "--manifest={{ manifest }}"
      - "--predictions={{ predictions }}"
      - "--candidate-revision={{ candidate_revision }}"
      - "--minimum-score={{ minimum_score }}"
      - "--{{ 'exit-zero' if exit_zero_on_rejection else 'fail' }}-on-rejection"
      - "--output={{ globals.run_outputs_path }}/summary.json"
      - "--output={{ globals.run_outputs_path }}/summary.md"
      - "--results={{ globals.run_outputs_path }}/results.csv"
