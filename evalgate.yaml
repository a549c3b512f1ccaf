# yaml-language-server: $schema=schemas/evalgate.schema.json
# A working example. Its cases, labels and results are synthetic: scripts/make_example.py writes them.
version: 1
tasks:
  refusal:
    description: Does the support reply refuse the request? (synthetic example)
    cases: evidence/refusal/cases.csv
    pool: evidence/refusal/pool.csv # unlabelled cases, for a close call
    policy: refusal
    labelled_by: verifiable # each reply was built from a refusing or a helping template
    cost_unit: $
    latency_unit: s
    judge:
      files: [judges/refusal]
      run: python3 judges/refusal/judge.py
      model: vendor-small-2026-05-01
    audit: # its dates end in 2026: try `evalgate audit --as-of 2027-01-01`, and then a later day
      application_model: other-chat-2026-02-01
      application_family: other # needed only for names that evalgate does not know
      judge_family: vendor
      features: [refunds, exports, accounts, shipping]
      guideline_version: 3
      history: evidence/refusal/history.csv
