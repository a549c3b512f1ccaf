"""The columns that a task can do without: its grouping, its texts, and what a judge says besides."""

import re

import numpy as np

from evalgate.evidence.cases import PARTITIONS
from evalgate.evidence.layout import ROW_NUMBER, spelt_out
from evalgate.evidence.names import INPUTS, OUTPUTS, is_failure_flag, plain_name, says_input, says_machine, says_person
from evalgate.init import names
from evalgate.init.answers import Answers
from evalgate.init.columns import Evidence
from evalgate.init.criteria import families, shared_criteria
from evalgate.init.joining import has_repeats, keys_of
from evalgate.init.request import Ask, OpenChoice, Request
from evalgate.init.survey import Survey
from evalgate.model.findings import invalid
from evalgate.model.task import EACH_CRITERION, Columns
from evalgate.model.text import plural, quote, suggestion
from evalgate.stats.arrays import distinct
from evalgate.tables.cells import header_key

# Fewer than this are more likely kinds of case than clusters of cases.
_FEWEST_GROUPS = 10
_OWN_FLAGS = ("id", "reference", "verdict", "label", "score")
_SOURCES = "(input|context|document|article|passage|source_text)(_sha256)?"


def further_columns(evidence: Evidence, request: Request, ask: Ask) -> dict[str, str]:
    cases, given = evidence.cases, _given(evidence, request)
    # The input may well be the id too.
    taken = [name for name in (*evidence.used, *given.values()) if name not in evidence.key.id]
    found = text_columns(cases, given, taken)
    inputs = _inputs(cases, given, found)
    optional = {"rater": evidence.key.rater, "criterion": evidence.key.criterion}
    if "group" not in given:
        optional["group"] = _group(evidence, inputs, ask)
    elif not given["group"] and not cases.find("group"):
        given["group"] = ROW_NUMBER
    splits = (name for name in cases.matching(names.PARTITIONS) if "holdout" in cases.words(name))
    optional["partition"] = next((name for name in splits if set(cases.words(name)) <= set(PARTITIONS)), None)
    chosen = found | optional | beside_answers(evidence.candidate, evidence) | given
    return {key: name for key, name in chosen.items() if name}


def _given(evidence: Evidence, request: Request) -> dict[str, str]:
    keys = [key for key in Columns.__struct_fields__ if key not in _OWN_FLAGS]
    given = {}
    for key, name in request.columns.items():
        if key not in keys:
            raise invalid("usage", f"`--map` knows no {quote(key)}.", suggestion(key, keys))
        holder = evidence.cases
        if key not in ("group", "partition", "rater"):
            first = spelt_out(name, holder.criteria)[0]
            holder = next((arm.survey for arm in evidence.arms if arm.survey.find(first)), holder)
        given[key] = name and holder.named(name, "--group" if key == "group" else "--map")
    return given


def text_columns(cases: Survey, given: dict[str, str], taken: list[str]) -> dict[str, str]:
    """The input and the output, where they go by other names and were not given."""
    found = {} if "input" in given else _text(cases, "input", INPUTS, taken)
    # Without the input, equal short replies to different questions would be taken for copies.
    if _inputs(cases, given, found) and "output" not in given:
        found |= _text(cases, "output", OUTPUTS, taken)
    return found


def _inputs(cases: Survey, given: dict[str, str], found: dict[str, str]) -> list[str]:
    if "input" in given:
        return list(filter(None, [given["input"]]))
    return [name for key, name in found.items() if key.startswith("input")] + cases.matching("input(_sha256)?")


def _text(cases: Survey, key: str, pattern: str, taken: list[str]) -> dict[str, str]:
    """The column that holds the input or the output, or its hash, under another name."""
    if cases.matching(f"{key}(_sha256)?"):
        return {}
    found = cases.matching(f"({pattern})(_sha256)?", taken)
    if key == "input":  # one prompt for all cases is the application's own
        found = [name for name in found if cases.variety(name)[0] >= _FEWEST_GROUPS]
    if len(found) != 1:
        return {}
    return {f"{key}_sha256" if found[0].endswith("_sha256") else key: found[0]}


def _group(evidence: Evidence, inputs: list[str], ask: Ask) -> str | None:
    """Of several, the one with the fewest groups: too few only widens the bounds, and too many overclaims."""
    cases = evidence.cases
    if own := cases.find("group"):
        return own
    named = cases.matching(names.GROUPS, evidence.used)
    if len(evidence.key.id) > 1:  # the chat of a chat and a turn, or the question of a question and a model
        named.append(max(evidence.key.id, key=cases.variety))
    texts = _possible_sources(evidence)
    cases.expect([*named, *texts], "ids")
    texts = [name for name in texts if cases.variety(name)[0] >= _FEWEST_GROUPS]
    # Once the user has said that the cases are independent, `check` must not ask again.
    ungrouped = None
    for name in sorted([*named, *texts], key=lambda each: _units_by(evidence, each)):
        groups, _ = cases.variety(name)
        if name in inputs:  # the gate groups by it in any case
            return ungrouped
        if groups >= _FEWEST_GROUPS:
            joins_cases = _units_by(evidence, name) < len(distinct(keys_of(cases, evidence.key.id)))
            return name if joins_cases or name in named else ungrouped
        text = f"{quote(name)} has only {plural(groups, 'value')}. Do the cases that share one belong together?"
        options = ["Yes: count each value as one independent unit", "No: they are independent"]
        flags = f"If so, add {quote(f'--group {name}')}. If not, name another column, or add `--no-group`."
        if groups and ask(OpenChoice(text, options, flags)) == 0:
            return name
        if groups:
            ungrouped = ROW_NUMBER
    return ungrouped


def _units_by(evidence: Evidence, name: str) -> int:
    """A case with an empty cell stands alone."""
    groups = evidence.cases.ids(name).without_na()
    return len(distinct(np.where(groups.is_blank, keys_of(evidence.cases, evidence.key.id), groups.keys)))


def _possible_sources(evidence: Evidence) -> list[str]:
    """Texts that several cases may have been made from. Replies and reasons recur too, and relate nothing."""
    cases = evidence.cases
    others = [*evidence.used, *cases.matching(f"(output|{OUTPUTS}|{names.REASON}|notes?|comments?)(_sha256)?")]
    found = []
    for name, sample in cases.samples.items():
        if name in others or says_machine(name) or says_person(name) or is_failure_flag(name):
            continue
        is_named = says_input(name.removesuffix("_sha256")) or re.fullmatch(_SOURCES, plain_name(name))
        if is_named or (not cases.is_short(name) and len(set(sample)) <= len(sample) * 0.8):
            found.append(name)
    return found


def beside_answers(arm: Answers, evidence: Evidence) -> dict[str, str]:
    """The reason, error, repeat, cost and latency that go with one judge's column."""
    results, found = arm.survey, {}
    stem = re.escape(plain_name(arm.column).rpartition("_")[0] or plain_name(arm.column))
    for key, pattern in {"reason": names.REASON, "error": names.ERROR, **names.AMOUNTS}.items():
        own = results.matching(f"{stem}_(?:{pattern})", evidence.used)
        shared = [] if results.find(key) else results.matching(pattern, evidence.used)
        likely = [name for name in own or shared if key not in names.AMOUNTS or _is_plain_number(arm, name)]
        if len(likely) == 1 and header_key(likely[0]) != key:
            found[key] = likely[0]
    if EACH_CRITERION in arm.column:
        reasons = families(name for name in results.names if re.search(names.REASON, plain_name(name)))
        for name, own in reasons.items():
            if len(shared_criteria(results.criteria, own)) == len(results.criteria):
                found["reason"] = name
    counters = [] if results.find("repeat") else results.matching(names.REPEATS, evidence.used)
    if len(counters) == 1 and has_repeats(results, arm.key):
        found["repeat"] = counters[0]
    return found


def _is_plain_number(arm: Answers, name: str) -> bool:
    """A figure that is only shown must not make the evidence invalid."""
    filled = ~arm.survey.cells(name).is_blank
    return bool(filled.any() and (arm.survey.values(name)[filled] >= 0).all())
