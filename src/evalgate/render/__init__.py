"""Turns report values into text. Renderers decide nothing."""
