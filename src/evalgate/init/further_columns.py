"""The columns that a task can do without: its grouping, its texts, and what a judge says besides."""

import re

from evalgate.evidence.cases import PARTITIONS
from evalgate.init import names
from evalgate.init.columns import Answers, Evidence
from evalgate.init.request import Ask, Question, Request
from evalgate.init.survey import plain_name
from evalgate.model.findings import invalid
from evalgate.model.task import Columns
from evalgate.model.text import plural, quote, suggestion
from evalgate.tables.cells import header_key

# Fewer than this are more likely kinds of case than clusters of cases.
_FEWEST_GROUPS = 10
_OWN_FLAGS = ("reference", "verdict", "label", "score")


def further_columns(evidence: Evidence, request: Request, ask: Ask) -> dict[str, str]:
    cases, given = evidence.cases, _given(evidence, request)
    found: dict[str, str | None] = {}
    taken = [*evidence.used, *given.values()]
    for key, pattern in {"input": names.INPUTS, "output": names.OUTPUTS}.items():
        texts = [] if cases.matching(f"{key}(_sha256)?") else cases.matching(pattern, taken)
        # One prompt for all cases is the application's own, and no case's input.
        texts = [name for name in texts if key == "output" or cases.variety(name)[0] >= _FEWEST_GROUPS]
        found[key] = texts[0] if len(texts) == 1 else None
        hashes = [] if cases.find(f"{key}_sha256") else cases.matching(f"({pattern})_sha256", taken)
        found[f"{key}_sha256"] = hashes[0] if len(hashes) == 1 and not found[key] else None
    # Without the input, equal short replies to different questions would be taken for copies.
    if not (found["input"] or found["input_sha256"] or given.get("input") or cases.matching("input(_sha256)?")):
        found["output"] = found["output_sha256"] = None
    if "group" not in given:
        found["group"] = _group(evidence, given.get("input", found["input"]), ask)
    splits = (name for name in cases.matching(names.PARTITIONS) if "holdout" in cases.words(name))
    found["partition"] = next((name for name in splits if set(cases.words(name)) <= set(PARTITIONS)), None)
    chosen = found | beside_answers(evidence.candidate, evidence) | given
    return {key: name for key, name in chosen.items() if name}


def _given(evidence: Evidence, request: Request) -> dict[str, str]:
    keys = [key for key in Columns.__struct_fields__ if key not in _OWN_FLAGS]
    given = {}
    for key, name in request.columns.items():
        if key not in keys:
            raise invalid("usage", f"`--map` knows no {quote(key)}.", suggestion(key, keys))
        holder = next((arm.survey for arm in evidence.arms if arm.survey.find(name)), evidence.cases)
        holder = evidence.cases if key in ("group", "partition") else holder
        if key != "id":
            given[key] = name and holder.named(name, "--group" if key == "group" else "--map")
    return given


def _group(evidence: Evidence, input_column: str | None, ask: Ask) -> str | None:
    """Of several, the one with the fewest groups: too few only widens the bounds, and too many overclaims."""
    cases = evidence.cases
    if own := cases.find("group"):
        return own
    counted = {name: cases.variety(name) for name in cases.matching(names.GROUPS, evidence.used)}
    for name, (groups, filled) in sorted(counted.items(), key=lambda pair: pair[1]):
        if groups == filled:
            # It joins nothing, and must not keep cases that share an input apart.
            inputs = [input_column] if input_column else cases.matching("input(_sha256)?")
            if filled and all(len(set(cases.variety(each))) == 1 for each in inputs):
                return name
            continue
        text = f"{quote(name)} has only {plural(groups, 'value')}. Do the cases that share one belong together?"
        options = ["Yes: count each value as one independent unit", "No: they are independent"]
        flags = f"If so, add {quote(f'--group {name}')}. If not, name another column, or add `--no-group`."
        if groups >= _FEWEST_GROUPS or ask(Question(text, options, flags)) == 0:
            return name
    return None


def beside_answers(arm: Answers, evidence: Evidence) -> dict[str, str]:
    """The reason, error, repeat, cost and latency that go with one judge's column."""
    results, found = arm.survey, {}
    stem = re.escape(plain_name(arm.column).rpartition("_")[0] or plain_name(arm.column))
    for key, pattern in (names.BESIDE_ANSWERS | names.AMOUNTS).items():
        own = results.matching(f"{stem}_(?:{pattern})", evidence.used)
        shared = [] if results.find(key) else results.matching(pattern, evidence.used)
        likely = [name for name in own or shared if key not in names.AMOUNTS or _is_plain_number(arm, name)]
        if len(likely) == 1 and header_key(likely[0]) != key:
            found[key] = likely[0]
    counters = [] if results.find("repeat") else results.matching(names.REPEATS, evidence.used)
    if len(counters) == 1 and results.ids(arm.id).is_repeat.any():
        found["repeat"] = counters[0]
    return found


def _is_plain_number(arm: Answers, name: str) -> bool:
    """A figure that is only shown must not make the evidence invalid."""
    filled = ~arm.survey.cells(name).is_blank
    return bool(filled.any() and (arm.survey.values(name)[filled] >= 0).all())
