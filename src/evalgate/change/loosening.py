"""How a change weakens the gate, in plain words. What is not plainly stricter or neutral counts."""

from collections.abc import Iterator

import msgspec

from evalgate.change.proposal import Proposal
from evalgate.change.settle import LET_THROUGH
from evalgate.model.audit_settings import DESCRIPTIVE_KEYS
from evalgate.model.config import SETTINGS_FILE, Config, Terms
from evalgate.model.fields import as_list
from evalgate.model.findings import Finding, Place, finding
from evalgate.model.requirement import Requirement, describe_slice, policy_requirements
from evalgate.model.text import listing, number, percent, quote
from evalgate.tables.cells import header_key, word_key

# These describe or display, and reach no requirement.
_NEUTRAL_KEYS = {*DESCRIPTIVE_KEYS, "reason", "workflow_latency", "feature", "labelled_at", "output_length"}


def loosened(words: str, at: Place) -> Finding:
    return finding("policy-loosened", words, "", at, "warning")


def _shown(value: object) -> str:
    if value is None:
        return "none"
    return (
        number(value, 7)
        if isinstance(value, float)
        else quote(value if isinstance(value, str) else msgspec.json.encode(value).decode())
    )


def _edit(name: str, old: object, new: object) -> str:
    return f"{name} {_shown(old)} → {_shown(new)}"


def project_loosenings(proposal: Proposal) -> Iterator[Finding]:
    old, new = proposal.base.config, proposal.head.config
    if proposal.is_moved:
        places = (project.folder.locate(SETTINGS_FILE) for project in (proposal.base, proposal.head))
        yield loosened(_edit("the gate's settings move:", *places), new.origin.at())
    for name in old.settings.tasks:
        successor = proposal.successors.get(name)
        if successor != name:
            fate = f"renamed to {quote(successor)}" if successor else "dropped"
            yield loosened(f"task {quote(name)} {fate}", new.origin.at("tasks", successor or name))
    yield from _approval_loosenings(old, new)
    yield from _record_loosenings(proposal)


def _approval_loosenings(old: Config, new: Config) -> Iterator[Finding]:
    before, after = old.settings.override_approval_stage, new.settings.override_approval_stage
    if before in old.settings.approval_stages and before != after:
        yield loosened(_edit("`override_approval_stage`", before, after), new.origin.at("override_approval_stage"))
    for name, stage in old.settings.approval_stages.items():
        at, successor = new.origin.at("approval_stages", name), new.settings.approval_stages.get(name)
        if successor is None:
            yield loosened(f"approval stage {quote(name)} dropped", at)
            continue
        for verb, logins in (("added", successor.logins - stage.logins), ("removed", stage.logins - successor.logins)):
            if logins:
                yield loosened(f"approvers of {quote(name)}: {listing(sorted(logins))} {verb}", at)
        if successor.required < min(stage.required, len(stage.logins)):
            yield loosened(f"approvals required by {quote(name)} {stage.required} → {successor.required}", at)


def _record_loosenings(proposal: Proposal) -> Iterator[Finding]:
    """Stored comparisons are the memory of stale results, spent looks and waivers."""
    base, head = proposal.base.config, proposal.head.config
    for name, old in base.records.items():
        new = head.records.get(name)
        if (new and proposal.is_same(old, new)) or any(item.file == old.origin.file for item in base.findings):
            continue
        terms, was = base.terms(old.comparison.task), old.comparison
        if was.phase != "qualification" and not (terms and terms.is_sealed):
            continue
        if new is None:
            if not any(
                proposal.is_same(old, other) for other in head.records.values() if other.name not in base.records
            ):
                yield loosened(f"stored comparison {quote(name)} dropped", Place(old.origin.file))
            continue
        now = new.comparison
        is_replaced = was.candidate.is_pinned and any(
            getattr(was.candidate, key) != getattr(now.candidate, key) for key in ("rev", "blob", "fingerprint")
        )
        if (
            is_replaced
            or (was.phase, was.purpose) != (now.phase, now.purpose)
            or (was.waiver and was.waiver != now.waiver)
        ):
            yield loosened(f"stored comparison {quote(name)} replaced", new.origin.at())


def terms_loosenings(old: Terms, new: Terms) -> Iterator[Finding]:
    for words, keys in _task_edits(old, new):
        yield loosened(f"task {quote(new.name)}: {words}", new.task_origin.at(*keys))
    for words, key in _policy_edits(old, new):
        yield loosened(f"policy {quote(new.task.policy)}: {words}", new.policy_origin.at(key))
    successors = policy_requirements(new)
    for requirement in policy_requirements(old):
        kin = [other for other in successors if _key(other) == _key(requirement)]
        name = f"{requirement.metric.name} {requirement.rule}"
        name = name.replace(requirement.metric.name, f"`{requirement.metric.name}`") if "_" in name else name
        scope = describe_slice(requirement.where, requirement.each)
        if not kin:
            yield loosened(f"{name} {requirement.written_limit}{scope} dropped", new.policy_origin.at("requirements"))
        elif all(weakenings := [list(_weakenings(requirement, other)) for other in kin]):
            yield loosened(f"{name} {', '.join(weakenings[0])}{scope}", kin[0].place)


def _key(requirement: Requirement) -> object:
    where = {(header_key(column), frozenset(map(word_key, values))) for column, values in requirement.where}
    return requirement.metric.name, requirement.rule, where, header_key(requirement.each or "")


def _weakenings(old: Requirement, new: Requirement) -> Iterator[str]:
    if new.limit < old.limit if old.rule in ("floor", "min_improvement") else new.limit > old.limit:
        yield f"{old.written_limit} → {new.written_limit}"
    if (old.basis, new.basis) == ("bound", "estimate"):
        yield "now compares the estimate, with no confidence"
    if old.cap and (new.cap or 0) < old.cap:
        yield _edit("cap", old.cap, new.cap)
    if new.support < old.support and (old.where or old.each):
        yield f"support {old.support:,} → {new.support:,}"
    if new.skip_below > old.skip_below:
        yield f"`skip_below` {old.skip_below:,} → {new.skip_below:,}"


def _policy_edits(old: Terms, new: Terms) -> Iterator[tuple[str, str]]:
    was, now = old.policy, new.policy
    shares = {"confidence": 1, "max_excluded": -1, "max_unresolved_references": -1}
    for key, stricter in shares.items():
        if (getattr(now, key) - getattr(was, key)) * stricter < 0:
            yield f"`{key}` {percent(getattr(was, key), 6)} → {percent(getattr(now, key), 6)}", key
    is_weaker = {
        "minimum_release_support": now.minimum_release_support < was.minimum_release_support,
        "weight": now.weight != was.weight,
        "max_unit_weight": now.max_unit_weight != was.max_unit_weight,
        "verify_identity": was.verify_identity and not now.verify_identity,
        "holdout": was.holdout and (now.holdout is None or now.holdout.max_looks > was.holdout.max_looks),
        "required_approval_stage": was.required_approval_stage not in (None, now.required_approval_stage),
    }
    for key, weaker in is_weaker.items():
        if weaker and old.policy_origin.at(key) not in old.void:
            yield _edit(f"`{key}`", getattr(was, key), getattr(now, key)), key


def _task_edits(old: Terms, new: Terms) -> Iterator[tuple[str, tuple[str, ...]]]:
    was, now = old.task, new.task
    is_weaker = {
        "kind": was.kind != now.kind,
        "scale": was.scale is not None and was.scale != now.scale,
        "values": any(
            not set(as_list(words)) <= set(as_list(now.values.get(key))) for key, words in was.values.items()
        ),
        "labelled_by": was.labelled_by is not None and was.labelled_by != now.labelled_by,
        "blocks_on": len(LET_THROUGH[now.blocks_on]) > len(LET_THROUGH[was.blocks_on]),
    }
    for key, weaker in is_weaker.items():
        if weaker and old.task_origin.at(key) not in old.void:
            yield _edit(f"`{key}`", getattr(was, key), getattr(now, key)), (key,)
    for section in ("columns", "audit"):
        before, after = getattr(was, section), getattr(now, section)
        for key in before.__struct_fields__:
            if getattr(before, key) != getattr(after, key) and key not in _NEUTRAL_KEYS:
                yield _edit(f"`{section}.{key}`", getattr(before, key), getattr(after, key)), (section, key)
    if was.judge and not was.judge.is_empty:
        files = as_list(now.judge.files if now.judge else None)
        entries = enumerate(as_list(was.judge.files))
        sound = [entry for index, entry in entries if old.task_origin.at("judge", "files", index) not in old.void]
        if dropped := [entry for entry in sound if entry not in files]:
            yield f"`judge.files` no longer protects {listing(dropped)}", ("judge", "files")
        if was.judge.model and not (now.judge and now.judge.model):
            yield "`judge.model` dropped", ("judge",)
