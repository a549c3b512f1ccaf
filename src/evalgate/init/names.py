"""The usual names of columns that only `init` looks for, as patterns over `plain_name`. The likelier come first."""

from evalgate.evidence.names import ANSWER, GROUPING, MACHINE, PERSON

# A bare `id` is often only the number of the row.
OWN_IDS = ["case_id", "(test_case|example|sample|test|item|record)_id", "id"]
IDS = [*OWN_IDS, "uuid|uid|key|case", ".+_id"]
ROW_NUMBERS = "row|row_id|row_number|index|idx|no|number|unnamed_0"
# What can tell apart the rows of one case.
CRITERION = "(criterion|criteria|dimension|aspect|metric|rubric)(_name|_id)?"
RATER = "(rater|annotator|reviewer|labell?er|worker|coder|expert)(_name|_id|_email)?|labell?ed_by|annotated_by"
JUDGE = "(judge|grader|evaluator)(_name|_id|_model)?"
REPEATS = "run|run_index|run_number|trial|epoch|rep|repetition|repeat_index"

REFERENCES = [f"reference|{PERSON}_{ANSWER}|{ANSWER}_{PERSON}|human|gold|truth|ground_truth|expected", "label"]
RATERS = f"(rater|annotator|human|reviewer|labell?er)_?(\\d+|[a-e])(_{ANSWER})?"
NEW = f"(candidate|new)(_{MACHINE})?(_{ANSWER})?|{ANSWER}_(candidate|new)"

GROUPS = f"group|{GROUPING.pattern}"
PARTITIONS = "partition|split"
REASON = f"({MACHINE}_)?(reason|reasoning|explanation|rationale|justification|critique)"
ERROR = f"({MACHINE}_)?(error|error_message|exception)"
AMOUNTS = {"cost": "(judge_)?cost(_usd)?", "latency": "(judge_)?latency(_ms|_s|_seconds)?"}
