"""One function for each rule that docs/maintainers.md lists."""
