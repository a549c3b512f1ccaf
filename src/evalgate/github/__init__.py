"""GitHub: events, reviews, comments and the runner's files. Git facts and rendered text come in as values."""
