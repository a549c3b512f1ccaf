"""The built-in evaluators. Each `NAME_vN` is frozen: other behaviour goes into a new version."""

MODULES = {"citations@1": "citations_v1", "exact_match@1": "exact_match_v1", "tool_policy@1": "tool_policy_v1"}
