"""A task's `audit` section."""

from typing import Annotated

from evalgate.model.fields import Section, Text, about

# Keys that describe the product. Every other key is a threshold.
DESCRIPTIVE_KEYS = ("application_model", "features", "guideline_version", "history")


class AuditSettings(Section, frozen=True):
    """What `evalgate audit` needs to know."""

    application_model: Annotated[Text | None, about("The model whose outputs are judged.")] = None
    features: Annotated[list[Text], about("What the product does today.")] = []
    guideline_version: Annotated[Text | None, about("The current labelling guideline.")] = None
    history: Annotated[Text | None, about("A table of date, eval_score and human_score.")] = None
