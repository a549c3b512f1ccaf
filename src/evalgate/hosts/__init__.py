"""The services that host pull requests. Git facts and rendered text come in as values."""
