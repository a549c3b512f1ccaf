"""Stored comparisons: where their files are, whose runs they hold, and what they show."""
