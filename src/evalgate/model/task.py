"""`evalgate.yaml`: what is judged, on which cases, under which policy."""

import posixpath
import re
from typing import Annotated, Literal

from msgspec import Meta, field, structs

from evalgate.model.audit_settings import AuditSettings
from evalgate.model.fields import Count, KeySection, Text, Texts, about
from evalgate.model.metrics import Kind
from evalgate.model.stricter import Stricter

IDENTITIES = ("input", "output", "context", "environment")
# In the name of a column, it stands for each of the task's criteria in turn.
EACH_CRITERION = "{criterion}"
LABELS_ENDING = ".labels.csv"
TABLE_ENDING = r"\.((csv|tsv|jsonl|ndjson|json)(\.gz)?|parquet|xlsx)"
Compose = Annotated[
    Literal["majority", "unanimous"] | None,
    about("Set this if production takes a vote over repeated runs. A split vote counts as review."),
    Stricter.REQUALIFIED,
]
UnitName = Annotated[str, Meta(min_length=1, max_length=12)]
BlocksOn = Literal["unproven", "failure", "nothing"]
# As the `override_approval_stage`, it lets an author loosen or waive alone.
NOBODY = "nobody"


class Thresholds(KeySection, frozen=True, omit_defaults=True):
    """Turns scores into verdicts, with review between the two values."""

    fail_below: Annotated[float | None, about("A lower score fails. Goes with pass_from."), Stricter.REQUALIFIED] = None
    pass_from: Annotated[float | None, about("This score or a higher one passes."), Stricter.REQUALIFIED] = None
    pass_below: Annotated[float | None, about("A lower score passes. Goes with fail_from."), Stricter.REQUALIFIED] = (
        None
    )
    fail_from: Annotated[float | None, about("This score or a higher one fails."), Stricter.REQUALIFIED] = None

    @property
    def cuts(self) -> list[float]:
        """The values that are set: for a valid pair, the lower and then the higher."""
        values = (self.fail_below, self.pass_from, self.pass_below, self.fail_from)
        return [value for value in values if value is not None]


LINK = r"^.+\.([yY][aA]?[mM][lL]|[jJ][sS][oO][nN])#.+$"
Link = Annotated[str, Meta(pattern=LINK)]
_Threshold = float | Link | None


class WrittenThresholds(KeySection, frozen=True, omit_defaults=True):
    """Turns scores into verdicts, with review between the two values. Each is a number or FILE#KEY."""

    fail_below: Annotated[_Threshold, about("A lower score fails. Goes with pass_from."), Stricter.REQUALIFIED] = None
    pass_from: Annotated[_Threshold, about("This score or a higher one passes."), Stricter.REQUALIFIED] = None
    pass_below: Annotated[_Threshold, about("A lower score passes. Goes with fail_from."), Stricter.REQUALIFIED] = None
    fail_from: Annotated[_Threshold, about("This score or a higher one fails."), Stricter.REQUALIFIED] = None


class ResultColumns(KeySection, frozen=True, omit_defaults=True):
    """The file's own names for evalgate's columns. A name may be a dotted path into nested JSON."""

    id: Annotated[
        Texts | None,
        about("The case's id: a column, several that make it together, or #row for one sheet with no ids."),
        Stricter.NEVER,
    ] = None
    criterion: Annotated[Text | None, about("In a long table, the criterion that a row is about."), Stricter.NEVER] = (
        None
    )
    verdict: Annotated[Text | None, about("The judge's pass, fail, review or error."), Stricter.NEVER] = None
    label: Annotated[Text | None, about("The judge's label."), Stricter.NEVER] = None
    score: Annotated[Text | None, about("The judge's score."), Stricter.NEVER] = None
    error: Annotated[Text | None, about("Filled when the judge broke."), Stricter.NEVER] = None
    repeat: Annotated[Text | None, about("Numbers the runs of one case."), Stricter.NEVER] = None
    attempt: Annotated[Text | None, about("Numbers the steps of a fallback chain."), Stricter.NEVER] = None
    final: Annotated[Text | None, about("The outcome that production recorded."), Stricter.NEVER] = None
    order: Annotated[Text | None, about("The order in which a pairwise judge saw the answers."), Stricter.NEVER] = None
    cost: Annotated[Text | None, about("What this call to the judge cost."), Stricter.NEVER] = None
    latency: Annotated[Text | None, about("How long this call to the judge took."), Stricter.NEVER] = None
    workflow_latency: Annotated[Text | None, about("How long the whole workflow took."), Stricter.NEUTRAL] = None
    reason: Annotated[Text | None, about("The judge's explanation."), Stricter.NEUTRAL] = None
    model: Annotated[Text | None, about("The model that answered."), Stricter.NEVER] = None
    fingerprint: Annotated[Text | None, about("The fingerprint of the judge that answered."), Stricter.NEVER] = None
    input: Annotated[Text | None, about("The application's input."), Stricter.NEVER] = None
    output: Annotated[Text | None, about("The application's output, which is judged."), Stricter.NEVER] = None
    context: Annotated[Text | None, about("What else the judge saw."), Stricter.NEVER] = None
    environment: Annotated[Text | None, about("The environment of the case."), Stricter.NEVER] = None
    input_sha256: Annotated[Text | None, about("SHA-256 of the input."), Stricter.NEVER] = None
    output_sha256: Annotated[Text | None, about("SHA-256 of the output."), Stricter.NEVER] = None
    context_sha256: Annotated[Text | None, about("SHA-256 of the context."), Stricter.NEVER] = None
    environment_sha256: Annotated[Text | None, about("SHA-256 of the environment."), Stricter.NEVER] = None


class Columns(ResultColumns, frozen=True):
    """The files' own names for evalgate's columns. A name may be a dotted path into nested JSON."""

    reference: Annotated[
        Texts | None,
        about("The right answer. With several columns, words are settled by vote and scores are averaged."),
        Stricter.NEVER,
    ] = None
    rater: Annotated[Text | None, about("Who gave the label, where each rater has a row."), Stricter.NEVER] = None
    group: Annotated[
        Text | None,
        about("Cases with the same value count as one unit. Write #row if no column groups them."),
        Stricter.NEVER,
    ] = None
    partition: Annotated[Text | None, about("development, calibration or holdout."), Stricter.NEVER] = None
    feature: Annotated[Text | None, about("For audit: the product feature that a case covers."), Stricter.NEUTRAL] = (
        None
    )
    guideline_version: Annotated[Text | None, about("For audit: the guideline behind a label."), Stricter.NEUTRAL] = (
        None
    )
    labelled_at: Annotated[Text | None, about("For audit: the date of a label's last review."), Stricter.NEUTRAL] = None
    output_length: Annotated[Text | None, about("For audit: the length of the judged output."), Stricter.NEUTRAL] = None


class Judge(KeySection, frozen=True):
    """The active judge, which the gate protects."""

    files: Annotated[
        Texts | None,
        about("What defines the judge: paths, globs, or FILE#KEY for one key of YAML or JSON."),
        Stricter.MORE,
    ] = None
    model: Annotated[Text | None, about("The judge's model, with its version."), Stricter.PRESENT] = None
    written_thresholds: Annotated[
        WrittenThresholds | Link | None,
        about("Turns the judge's scores into verdicts. The pair, or each number, may be FILE#KEY."),
        Stricter.REQUALIFIED,
    ] = field(default=None, name="thresholds")
    compose: Compose = None
    run: Annotated[
        Text | None,
        about("The command that `evalgate run` starts, directly and without a shell."),
        Stricter.REQUALIFIED,
    ] = None
    fields: Annotated[
        Texts | None, about("Further columns of the cases to send to that command."), Stricter.REQUALIFIED
    ] = None

    @property
    def thresholds(self) -> Thresholds | None:
        if not isinstance(self.written_thresholds, WrittenThresholds) or self.links:
            return None
        return Thresholds(**structs.asdict(self.written_thresholds))

    def with_thresholds(self, thresholds: Thresholds | None) -> "Judge":
        written = WrittenThresholds(**structs.asdict(thresholds)) if thresholds else None
        return structs.replace(self, written_thresholds=written)

    @property
    def links(self) -> list[str]:
        """Each FILE#KEY that the thresholds are read from."""
        written = self.written_thresholds
        values = structs.astuple(written) if isinstance(written, WrittenThresholds) else (written,)
        return [value for value in values if isinstance(value, str)]

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.model or self.written_thresholds or self.compose or self.run)


class LinkedJudge(Judge, frozen=True):
    """A judge whose thresholds have been read from the files that it names."""

    linked_thresholds: Annotated[Thresholds | None, Stricter.REQUALIFIED] = None

    @property
    def thresholds(self) -> Thresholds | None:
        return self.linked_thresholds


class Task(KeySection, frozen=True):
    """One question that a judge answers."""

    cases: Annotated[Text, about("The table of cases and their references."), Stricter.BY_CONTENTS]
    policy: Annotated[Text, about("The name of a file in policies/, without its ending."), Stricter.BY_CONTENTS]
    pool: Annotated[
        Text | None,
        about("A table, or a folder of tables, of unlabelled cases sampled from production."),
        Stricter.BY_CONTENTS,
    ] = None
    description: Annotated[
        str | None, about("The question that the judge answers, for reviewers and labellers."), Stricter.NEUTRAL
    ] = None
    kind: Annotated[Kind, about("What the judge answers: pass or fail, a label, or a score."), Stricter.NEVER] = (
        "verdict"
    )
    criteria: Annotated[
        list[Text], about("Several questions about each trace. Every requirement holds for each."), Stricter.MORE
    ] = []
    chosen_blind: Annotated[
        bool,
        about("Declares that no judge's answer decided which cases were labelled, and turns off that check."),
        Stricter.LOWER,
    ] = False
    labelled_by: Annotated[
        Literal["human", "verifiable", "model"] | None,
        about("Who gave the labels: people, a model, or code that can verify the answer."),
        Stricter.ONCE_SET,
    ] = None
    judge: Annotated[Judge | None, about("The active judge, which the gate protects."), Stricter.BY_KEYS] = None
    judged_by: Annotated[
        Text | None, about("To compare two applications: the other task whose judge grades them."), Stricter.ONCE_SET
    ] = None
    columns: Annotated[Columns, about("Column names, where they differ from the standard."), Stricter.BY_KEYS] = (
        Columns()
    )
    values: Annotated[
        dict[str, Text | list[Text]],
        about("Your files' own words for each answer, such as fail: [refused]."),
        Stricter.NEVER,
    ] = {}
    scale: Annotated[
        tuple[float, float] | None,
        about("The lowest and the highest score. Required for kind: score."),
        Stricter.ONCE_SET,
    ] = None
    blocks_on: Annotated[
        BlocksOn,
        about("What blocks a merge: any unproven judge, only a rejected one (failure), or nothing."),
        Stricter.EARLIER,
    ] = "unproven"
    quote_cases: Annotated[
        bool,
        about("Lets comments and JSON reports quote the cases' texts. It takes effect once merged."),
        Stricter.NEUTRAL,
    ] = False
    cost_unit: Annotated[
        UnitName | None, about("The unit of the results' costs, such as $ or EUR."), Stricter.NEUTRAL
    ] = None
    latency_unit: Annotated[
        UnitName | None, about("The unit of the results' latencies, such as s or ms."), Stricter.NEUTRAL
    ] = None
    audit: Annotated[AuditSettings, about("What `evalgate audit` needs to know."), Stricter.BY_KEYS] = AuditSettings()

    @property
    def can_run(self) -> bool:
        """Whether `evalgate run` can qualify its judge."""
        return self.judge is not None and self.judge.run is not None and self.judged_by is None


def without_table_ending(path: str) -> str:
    return re.sub(rf"{TABLE_ENDING}$", "", path, flags=re.IGNORECASE)


def labels_path(pool: str) -> str:
    """Beside the pool. It stays the same when `pool.csv` becomes the folder `pool`, or the task is renamed."""
    return without_table_ending(posixpath.normpath(pool.replace("\\", "/"))) + LABELS_ENDING


class Stage(KeySection, frozen=True):
    """A group of people whose approving reviews authorise a change."""

    approvers: Annotated[list[Text], Meta(min_length=1), about("Their GitHub or GitLab user names."), Stricter.NEVER]
    required: Annotated[Count, about("How many of them must approve."), Stricter.HIGHER] = 1

    @property
    def logins(self) -> set[str]:
        return {login.removeprefix("@").lower() for login in self.approvers}


class Settings(KeySection, frozen=True):
    """What is judged, on which cases, under which policy."""

    version: Annotated[Literal[1], about("The version of this file's format."), Stricter.NEVER]
    tasks: Annotated[dict[str, Task], about("The tasks, by name."), Stricter.BY_CONTENTS]
    approval_stages: Annotated[dict[str, Stage], about("Groups of approvers, by name."), Stricter.BY_CONTENTS] = {}
    override_approval_stage: Annotated[
        Text | None,
        about(
            "The stage that must agree to a loosening or a waiver, or `nobody` for a team of one. "
            "By default, one other person with write access must agree."
        ),
        Stricter.NEVER,
    ] = None
