"""Building blocks of the three kinds of YAML file. Their JSON Schemas are generated from the annotations."""

from typing import Annotated

from msgspec import Meta, Struct


class KeySection(Struct, frozen=True, forbid_unknown_fields=True):
    pass


def about(description: str) -> Meta:
    return Meta(description=description)


def as_list(value: str | list[str] | None) -> list[str]:
    return [] if value is None else [value] if isinstance(value, str) else value


Text = Annotated[str, Meta(min_length=1)]
Texts = Text | Annotated[list[Text], Meta(min_length=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=10**9)]
