"""Which faults of the configuration concern a change. One that the base already has blocks only what needs it."""

from evalgate.change.proposal import Proposal
from evalgate.model.config import SETTINGS_FILE, Record
from evalgate.model.findings import Finding, errors, finding
from evalgate.model.text import listing


def configuration_findings(proposal: Proposal, records: list[Record]) -> list[Finding]:
    inherited, found = set(proposal.base.config.findings), proposal.head.config.findings
    needed = {record.origin.file for record in records} | _needed_policies(proposal, records)
    relevant = [
        item
        for item in found
        if item not in inherited
        or item.file in needed
        # Without sound settings, nobody can tell whether a judge was touched.
        or (item.severity == "error" and not (item.file or "").startswith(("policies/", "comparisons/")))
        or proposal.touches(item.file or SETTINGS_FILE)
    ]
    if repaired := {item.file for item in errors(inherited)} - {item.file for item in errors(found)}:
        message = (
            f"The base is broken in {listing(sorted(map(str, repaired)))}. "
            "This change repairs it, and is held to what was sound."
        )
        relevant.append(finding("base-broken", message, severity="warning"))
    return relevant


def _needed_policies(proposal: Proposal, records: list[Record]) -> set[str]:
    """The policy files of the tasks that are judged, edited, or given other cases."""
    old, head = proposal.base.config.settings.tasks, proposal.head.config
    judged = {record.comparison.task for record in records}
    return {
        head.policy_files[task.policy]
        for name, task in head.settings.tasks.items()
        if task.policy in head.policy_files
        and (name in judged or task != old.get(name) or proposal.touches(task.cases))
    }
