"""Jinja, set up alike for every template."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2


def load_template(file: Path, filters: Mapping[str, Callable[..., Any]]) -> jinja2.Template:
    """An undefined name is an error. In an HTML template, values are escaped and tags may be indented."""
    is_html = ".html" in file.suffixes
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(file.parent),
        autoescape=is_html,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=is_html,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(file.name)
