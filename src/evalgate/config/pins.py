"""Writes a comparison's pins into its YAML."""

import codecs
from contextlib import suppress
from typing import Any

import msgspec

from evalgate.config.document import read_document
from evalgate.config.edit import rewrite
from evalgate.model.comparison import Comparison, Pin, PoolPin
from evalgate.model.config import Record
from evalgate.model.findings import InvalidInputError, invalid


def pin_keys(pin: Pin | PoolPin) -> dict[str, Any]:
    """As YAML would hold it, without the keys that are not set."""
    return {key: value for key, value in msgspec.to_builtins(pin).items() if value}


def _written(comparison: Comparison) -> dict[str, Any]:
    pins = [*comparison.arms.items(), ("cases", comparison.cases), ("pool", comparison.pool)]
    return {key: pin_keys(pin) for key, pin in pins if pin is not None}


def with_pins(stored: bytes, old: Record, new: Record) -> bytes:
    """The file with its new pins. Comments, layout and line ends stay."""
    mark = codecs.BOM_UTF8 if stored.startswith(codecs.BOM_UTF8) else b""
    with suppress(InvalidInputError, KeyError):
        edited = mark + rewrite(stored.decode("utf-8-sig"), _written(old.comparison), _written(new.comparison)).encode()
        if read_document(edited, old.origin.file, Comparison).value == new.comparison:
            return edited
    message = "The pins cannot be written without changing something else."
    raise invalid("invalid-yaml", message, "Write the arms out in full, without anchors or `<<`.", old.origin.at())
