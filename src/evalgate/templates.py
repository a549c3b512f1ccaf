"""Jinja, set up alike for every template."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling a template takes far longer than filling it in, so a process does that once."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _CompiledTemplates()


def load_template(file: Path, filters: Mapping[str, Callable[..., Any]]) -> jinja2.Template:
    """An undefined name is an error. In an HTML template, values are escaped and tags may be indented."""
    is_html = ".html" in file.suffixes
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(file.parent),
        bytecode_cache=_COMPILED,
        autoescape=is_html,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=is_html,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(file.name)
