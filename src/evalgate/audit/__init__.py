"""Auditing a judge over time, from its cases, results, history and stored comparisons."""
