"""The judge that runs must have a record that today's policy accepts."""

from datetime import date

from evalgate.audit.facts import Facts
from evalgate.audit.outcome import Outcome, no_key
from evalgate.model.findings import errors
from evalgate.model.text import command, listing, quote


def run(facts: Facts) -> Outcome:
    records = facts.records
    if other := facts.task.judged_by:
        return Outcome("ok", f"The judge is that of {quote(other)}, whose own audit says whether it is qualified.")
    if records.accepted and facts.fingerprint is None:
        raise no_key("judge", f"the judge's `files` and `model`, which tie {quote(records.accepted.name)} to it")
    if records.accepted:
        return Outcome("ok", f"{quote(records.accepted.name)} qualifies the active judge under today's policy.")

    qualify = command("evalgate", "new", facts.terms.name, "--candidate", "RESULTS")
    if facts.task.can_run:
        qualify = command("evalgate", "run", facts.terms.name)
    action = f"Run the judge on today's cases, and qualify it: {qualify}."
    waivers = [
        (waiver.expires or date.max, record.name, waiver.reason)
        for record in records.waivers
        if (waiver := record.comparison.waiver)
    ]
    if waivers:
        # A waiver with no end must not hide a later one that has run out.
        expires, name, reason = max([waiver for waiver in waivers if waiver[0] != date.max] or waivers)
        is_expired = expires < facts.as_of
        term = "has no end" if expires == date.max else f"{'expired' if is_expired else 'expires'} on {expires}"
        message = f"The judge runs on the waiver {quote(name)}, which {term}: {quote(reason)}."
        return Outcome("finding", message, action, severity="high" if is_expired else None)

    stored = records.latest
    if stored is None or not stored.record.comparison.can_qualify:
        return Outcome("finding", "No stored comparison qualifies the active judge.", action)
    faults = errors(stored.findings)
    name, codes = stored.record.name, listing(dict.fromkeys(item.code for item in faults))
    state = f"invalid ({codes})" if faults else stored.measured
    message = f"The active judge's record {quote(name)} is {state} under today's policy."
    return Outcome("finding", message, f"{command('evalgate', 'check', name)} tells what it lacks. {action}")
