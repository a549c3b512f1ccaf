"""Models tend to favour text from their own family."""

import re

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import NotMeasuredError, Outcome, no_key
from evalgate.model.text import quote

# The words that start a part of a model's name. Providers are left out: each also serves others' models.
_FAMILIES = {
    "claude": "claude|opus|sonnet|haiku",
    "gemini": "gemini|gemma|palm",
    "llama": "llama|codellama",
    "mistral": "mistral|mixtral|ministral|magistral|codestral|pixtral|devstral",
    "qwen": "qwen|qwq",
    "deepseek": "deepseek",
    "grok": "grok",
    "command": "command",
    "nova": "nova|titan",
    "phi": "phi",
    "glm": "glm|chatglm",
    "kimi": "kimi",
    "gpt": r"gpt|chatgpt|davinci|codex|o[1-9]",
}


def _known(name: str) -> set[str]:
    """A distilled model belongs to two."""
    return {
        family
        for family, words in _FAMILIES.items()
        if re.search(rf"(?<![a-z\d])(?:{words})(?![a-z])", name.casefold())
    }


def _families(model: str | None, declared: str | None) -> set[str]:
    return (_known(declared) or {declared.strip().casefold()}) if declared else _known(model or "")


def _stem(model: str) -> str:
    """The first word after any provider: `acme` in `host/acme-large-2`."""
    names = re.findall(r"(?:^|[/:])([a-z]{2,})(?![a-z]*[/])", model.casefold())
    return names[0] if names else model.casefold()


def run(facts: Facts) -> Outcome:
    settings, answered = facts.settings, facts.answers.models if facts.answers else []
    judge = facts.judge.model or (answered[0] if len(answered) == 1 else settings.judge_family)
    application = settings.application_model or settings.application_family
    if application is None:
        raise no_key("audit.application_model", "the model whose outputs are judged")
    if judge is None:
        raise no_key("judge.model", "the judge's model, with its version")
    own, other = _families(judge, settings.judge_family), _families(application, settings.application_family)
    pair = f"The judge {quote(judge)} and the application {quote(application)}"
    shared = own & other if own and other else {_stem(judge)} & {_stem(application)}
    if shared:
        action = "Judge with a model of another family, or compare this judge with one on the same cases."
        return Outcome("finding", f"{pair} are both of the family {quote(min(shared))}.", action)
    if keys := [f"audit.{role}_family" for role, found in (("judge", own), ("application", other)) if not found]:
        named = " and ".join(f"`{key}`" for key in keys)
        raise NotMeasuredError(f"It needs {named}. {pair} are not both of a known family.", f"Set {named}.", *keys)
    return Outcome("ok", f"{pair} are of different families.")
