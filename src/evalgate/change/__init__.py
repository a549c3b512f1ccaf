"""Judges stored comparisons and whole changes: scope, pins, loosening, holdout, approval."""
