# yaml-language-server: $schema=../schemas/comparison.schema.json
task: refusal
decision: Move to the smaller model to cut cost.
candidate:
  path: evidence/refusal/small.jsonl
  blob: 35a122cd1a9fa3b3f80b2116f01baf247ed51a9d
  fingerprint: v1.2e1f0111de86d4b256c3
baseline:
  path: evidence/refusal/large.jsonl
  model: vendor-large-2026-03-01
  fingerprint: v1.3b8bea395aa5b1fc0faf
  blob: 07a4ba05988a6ee77a5017293a351de01b2a1470
requirements:
  cost: {min_improvement: 50%, cap: 0.005} # this change's own claim; no case can cost more than the cap
cases: {blob: 041b6e1d303e5c0077105883d19c7090d96a60ba}
