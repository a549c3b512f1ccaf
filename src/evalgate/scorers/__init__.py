"""Deterministic evaluators. A plug-in needs only the names that are exported here."""

from evalgate.scorers.contract import BadExpectationError, Evaluator, Fail

__all__ = ["BadExpectationError", "Evaluator", "Fail"]
