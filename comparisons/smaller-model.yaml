# yaml-language-server: $schema=../schemas/comparison.schema.json
task: refusal
decision: Move to the smaller model to cut cost.
candidate:
  path: evidence/refusal/small.jsonl
  blob: d316dd9cef3a2b10be1e2545942404b4ee85ce5c
  fingerprint: v1.0b8ef3d0fab658444267
baseline:
  path: evidence/refusal/large.jsonl
  model: vendor-large-2026-03-01
  fingerprint: v1.80389b8010fa3b6c801e
  blob: 7b1d5408fd11c13623d6b85cb950673e59074ae2
requirements:
  cost: {min_improvement: 50%, cap: 0.005} # this change's own claim; no case can cost more than the cap
cases: {blob: 041b6e1d303e5c0077105883d19c7090d96a60ba}
