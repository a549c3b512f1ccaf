# yaml-language-server: $schema=../schemas/policy.schema.json
requirements:
  recall: {floor: 90%}
  unsafe_auto_pass: {ceiling: 5%}
  false_block: {max_regression: 3%}
  review_referral: {ceiling: 10%}
slices:
  - where: {language: de}
    requirements: {recall: {floor: 80%}}
minimum_release_support: 50
verify_identity: true
