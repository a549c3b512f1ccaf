"""Measures a cohort and holds it against the requirements."""
