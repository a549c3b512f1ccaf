"""Writes schemas/ from the model. A test fails when they differ."""

from pathlib import Path

from evalgate.commands.validate import SchemaKind, schema_text

for kind in SchemaKind:
    (Path(__file__).parent.parent / "schemas" / f"{kind}.schema.json").write_text(schema_text(kind))
