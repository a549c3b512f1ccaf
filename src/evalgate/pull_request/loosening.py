"""How a change weakens the settings and the policies. Each key says which edits are stricter, and all others count."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import structs

from evalgate.model.config import Config, KeyPath, Terms
from evalgate.model.fields import KeySection, as_list
from evalgate.model.findings import Finding, Place, finding
from evalgate.model.policy import Rules, Slice
from evalgate.model.requirement import Requirement, describe_slice, policy_requirements
from evalgate.model.stricter import Stricter, choices, declared
from evalgate.model.task import NOBODY, Stage
from evalgate.model.text import listing, number, percent, quote
from evalgate.tables.cells import header_key, word_key

# What makes two requirements the same rule, and what only says where one was written.
_IDENTITY = ("metric", "rule", "where", "each", "source", "place")


def loosened(words: str, at: Place) -> Finding:
    return finding("policy-loosened", words, "", at, "warning")


def is_weaker(section: type, key: str, old: Any, new: Any) -> bool:
    """Whether this edit of one key loosens the gate."""
    if old == new:
        return False
    match declared(section, key):
        case Stricter.NEUTRAL | Stricter.REQUALIFIED | Stricter.BY_CONTENTS:
            return False
        case Stricter.HIGHER:
            return old is not None and (new is None or new < old)
        case Stricter.LOWER:
            return old is not None and (new is None or new > old)
        case Stricter.EARLIER:
            order = choices(section, key)
            return order.index(new) > order.index(old)
        case Stricter.MORE:
            return not set(as_list(old)) <= set(as_list(new))
        case Stricter.ONCE_SET:
            return old is not None
        case Stricter.PRESENT:
            return new is None
    return True


def weakened_keys(old: KeySection, new: KeySection, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Each key of a section whose edit loosens, with the edit in words."""
    section = type(old)
    for key in section.__struct_fields__:
        before, after = getattr(old, key), getattr(new, key, None)
        if declared(section, key) is Stricter.BY_KEYS:
            if before is not None:  # a section that is new takes nothing away
                yield from weakened_keys(before, after or type(before)(), (*path, key))
        elif is_weaker(section, key, before, after):
            name = ".".join(map(str, (*path, key)))
            yield (*path, key), f"`{name}` {_edit(declared(section, key), before, after)}"


def _edit(stricter: Stricter | None, old: Any, new: Any) -> str:
    if stricter is Stricter.MORE:
        return f"no longer protects {listing(entry for entry in as_list(old) if entry not in as_list(new))}"
    if stricter is Stricter.PRESENT:
        return "dropped"
    return f"{_shown(old)} → {_shown(new)}"


def _shown(value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, float):
        return percent(value, 6) if 0 <= value <= 1 else number(value, 7)
    return quote(value if isinstance(value, str) else msgspec.json.encode(value).decode())


def settings_loosenings(old: Config, new: Config) -> Iterator[Finding]:
    for path, words in weakened_keys(old.settings, new.settings):
        # Anything is stricter than asking nobody.
        if path != ("override_approval_stage",) or old.settings.override_approval_stage != NOBODY:
            yield loosened(words, new.origin.at(*path))
    for name, stage in old.settings.approval_stages.items():
        at = new.origin.at("approval_stages", name)
        for words in _stage_edits(name, stage, new.settings.approval_stages.get(name)):
            yield loosened(words, at)


def _stage_edits(name: str, old: Stage, new: Stage | None) -> Iterator[str]:
    if new is None:
        yield f"approval stage {quote(name)} dropped"
        return
    # Logins are compared as the host compares them, in any letter case and order.
    for verb, logins in (("added", new.logins - old.logins), ("removed", old.logins - new.logins)):
        if logins:
            yield f"approvers of {quote(name)}: {listing(sorted(logins))} {verb}"
    for (key,), _ in weakened_keys(old, structs.replace(new, approvers=old.approvers)):
        yield f"approval stage {quote(name)}: `{key}` {getattr(old, str(key))} → {getattr(new, str(key))}"


def terms_loosenings(old: Terms, new: Terms) -> Iterator[Finding]:
    for path, words in weakened_keys(old.task, new.task):
        yield loosened(f"task {quote(new.name)}: {words}", new.task_origin.at(*path))
    if old.policy == new.policy:
        return
    for path, words in weakened_keys(old.policy, new.policy):
        yield loosened(f"policy {quote(new.task.policy)}: {words}", new.policy_origin.at(*path))
    yield from _requirement_loosenings(old, new)


def _requirement_loosenings(old: Terms, new: Terms) -> Iterator[Finding]:
    successors: dict[object, list[Requirement]] = {}
    for requirement in policy_requirements(new):
        successors.setdefault(_rule_key(requirement), []).append(requirement)
    for requirement in policy_requirements(old):
        metric, rule = requirement.metric.name, requirement.rule
        # Markdown would take the underscores for emphasis.
        name = f"`{metric}` {rule}" if "_" in metric + rule else f"{metric} {rule}"
        scope = describe_slice(requirement.where, requirement.each)
        same_rules = successors.get(_rule_key(requirement))
        if same_rules is None:
            yield loosened(f"{name} {requirement.written_limit}{scope} dropped", new.policy_origin.at("requirements"))
            continue
        weakenings = [list(_weakenings(requirement, other)) for other in same_rules]
        if all(weakenings):  # one that is as strict as before is enough
            yield loosened(f"{name} {', '.join(weakenings[0])}{scope}", same_rules[0].place)


def _rule_key(requirement: Requirement) -> object:
    where = frozenset((header_key(column), frozenset(map(word_key, values))) for column, values in requirement.where)
    return requirement.metric.name, requirement.rule, where, header_key(requirement.each or "")


def _weakenings(old: Requirement, new: Requirement) -> Iterator[str]:
    for field in Requirement.__struct_fields__:
        before, after = getattr(old, field), getattr(new, field)
        if field in _IDENTITY:
            continue
        if field == "limit":
            if is_weaker(Rules, old.rule, before, after):
                yield f"{old.written_limit} → {new.written_limit}"
        elif field == "support":
            # The policy's own number is compared as one of its keys.
            if (old.where or old.each) and is_weaker(Slice, "minimum_release_support", before, after):
                yield f"support {before:,} → {after:,}"
        elif field == "cap" and before is None and after is not None and old.basis == "bound":
            yield _option_edit(field, before, after)  # without one, the rule could never be met
        elif is_weaker(Slice if field in Slice.__struct_fields__ else Rules, field, before, after):
            yield _option_edit(field, before, after)


def _option_edit(key: str, old: object, new: object) -> str:
    if key == "basis":
        return "now compares the estimate, with no confidence"
    before, after = (number(value, 7) if isinstance(value, int | float) else _shown(value) for value in (old, new))
    return f"{f'`{key}`' if '_' in key else key} {before} → {after}"
