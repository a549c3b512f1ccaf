"""Bytes to columns, and rows back to bytes."""
