"""YAML with positions, its schemas, fingerprints, and edits in place."""
