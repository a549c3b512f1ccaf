"""Judges a change by the rules of its base. docs/architecture.md follows one through."""
