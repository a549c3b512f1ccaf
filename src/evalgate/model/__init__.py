"""The values that every other package passes around. No numpy, no Git."""
