"""Joins cases with results, checks them, and yields a sound cohort."""
