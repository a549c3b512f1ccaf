# yaml-language-server: $schema=schemas/evalgate.schema.json
# A working example. Its cases, labels and results are synthetic: scripts/make_example.py writes them.
version: 1
tasks:
  refusal:
    description: Does the support reply refuse the request? (synthetic example)
    cases: evidence/refusal/cases.csv
    policy: refusal
    labelled_by: verifiable # each reply was built from a refusing or a helping template
    judge:
      files: [judges/refusal]
      model: vendor-small-2026-05-01
