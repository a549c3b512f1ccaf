"""What `score` says."""

from evalgate.model.findings import Finding
from evalgate.model.score import ListedEvaluator, ScoreSummary
from evalgate.model.text import percent, plural, quote
from evalgate.render.blocks import Block, Bullets, Heading, TextTable
from evalgate.render.diagnostics import describe_example, location
from evalgate.render.headline import BADGES, DECISION_TONES
from evalgate.render.json import render_json
from evalgate.render.markdown import markdown_blocks
from evalgate.render.terminal import Diagnostics, TerminalBlock


def score_json(summary: ScoreSummary) -> str:
    return render_json(summary.as_json())


def score_text(summary: ScoreSummary) -> list[TerminalBlock]:
    return [*_page(summary), Diagnostics(summary.findings)]


def score_markdown(summary: ScoreSummary) -> str:
    return markdown_blocks([*_page(summary), *(block for item in summary.findings for block in _fault(item))])


def _page(summary: ScoreSummary) -> list[Heading | Block]:
    badge, candidate = " ".join(BADGES[summary.decision]), quote(summary.candidate_revision)
    tone = DECISION_TONES[summary.decision]
    if summary.score is None or summary.passed is None or summary.coverage is None:
        return [Heading(2, f"{badge}: {candidate} has no score", tone)]
    cases, failed = summary.coverage.cases, summary.coverage.cases - summary.passed
    score, minimum = _told_apart(summary.score, summary.minimum_score)
    blocks: list[Heading | Block] = [
        Heading(2, f"{badge}: {candidate} scores {score} on {quote(summary.benchmark)}", tone),
        f"**{summary.passed:,} of {plural(cases, 'case')}** passed, and the minimum is **{minimum}**. "
        "This is the observed share: no confidence is claimed.",
    ]
    if summary.failures:
        title = "Failed case" if failed == len(summary.failures) else f"First failed cases, of {failed:,}"
        rows = [[quote(item.id), quote(item.reason, 200) if item.reason else "–"] for item in summary.failures]
        blocks.append(TextTable([title, "Reason"], rows))
    package = quote(f"{summary.evaluator_package} {summary.evaluator_package_version}")
    sources = f"Dataset {quote(summary.dataset_revision)} · evaluator {quote(summary.evaluator_revision)}"
    return [*blocks, f"{sources} from {package}"]


def _told_apart(score: float, minimum: float) -> tuple[str, str]:
    """A score just short of the minimum must not read as equal to it."""
    decimals = 1
    while decimals < 12 and score != minimum and percent(score, decimals) == percent(minimum, decimals):
        decimals += 1
    return percent(score, decimals), percent(minimum, decimals if score == minimum else 12)


def _fault(item: Finding) -> list[Block]:
    where = f" in {quote(location(item))}" if item.file else ""
    examples: list[Block] = [Bullets(list(map(describe_example, item.examples)))] if item.examples else []
    return [f"`{item.code}`{where}: {item.message} {item.fix}", *examples]


def evaluators_page(evaluators: list[ListedEvaluator]) -> list[Heading | Block]:
    blocks: list[Heading | Block] = []
    for item in evaluators:
        blocks.append(Heading(3, f"{quote(item.revision)} from {quote(f'{item.package} {item.package_version}')}"))
        facts = [f"Passes when: {item.passes_when}", f"SHA-256: `{item.sha256}`"]
        blocks.append(Bullets([f"Cannot be used. {item.problem}"] if item.problem else facts))
    return blocks
