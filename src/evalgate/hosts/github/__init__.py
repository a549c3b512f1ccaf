"""GitHub: events, reviews, comments and the runner's files."""
