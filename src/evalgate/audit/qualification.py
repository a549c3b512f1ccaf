"""What the stored comparisons say of the active judge, under today's policy."""

from msgspec import Struct

from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.model.config import Record
from evalgate.records.active import latest, records_of_active_judge
from evalgate.records.evaluate import Judgement
from evalgate.records.stored import evaluate_stored


class ActiveRecords(Struct, frozen=True):
    latest: Judgement | None
    accepted: Record | None
    waivers: list[Record]


def judge_active_records(tables: TableCache, project: Project, task: str) -> ActiveRecords:
    own = records_of_active_judge(project, task)
    waivers = [record for record in own if record.comparison.waiver]
    with_results = [record for record in own if _has_results(project, record)]
    qualifications = [record for record in with_results if record.comparison.can_qualify]
    newest = latest(project, qualifications or with_results)
    if newest is None:
        return ActiveRecords(None, None, waivers)

    def judged(record: Record) -> Judgement:
        return evaluate_stored(tables, project, [record], with_metrics=False)[0]

    judgement = judged(newest)
    if newest in qualifications and judgement.measured == "accepted":
        return ActiveRecords(judgement, newest, waivers)
    earlier = (record for record in qualifications if record is not newest)
    return ActiveRecords(judgement, next((r for r in earlier if judged(r).measured == "accepted"), None), waivers)


def _has_results(project: Project, record: Record) -> bool:
    """A canary names a file that exists only while it runs."""
    arm = record.comparison.candidate
    if arm.path is None:
        return False
    return bool(record.comparison.can_qualify or arm.rev or arm.blob or project.folder.file(arm.path))
