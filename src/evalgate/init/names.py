"""The usual names of columns, as patterns over `plain_name`. In each list, the likelier come first."""

from evalgate.evidence.names import GROUPING

_PERSON = "(human|gold|golden|true|expected|ground_truth|gt|expert|manual|annotator|reviewer|reference)"
_MACHINE = "(judge|llm|llm_judge|model|grader|eval|evaluator|auto|ai|pred|predicted)"
_WORD = "(verdict|label|class|category|result|outcome|decision|judge?ment|pass|passed|pass_fail|choice|winner)"
NUMBER = "(score|rating|grade)"
_ANSWER = f"({_WORD}|{NUMBER})"

# A bare `id` is often only the number of the row.
IDS = ["case_id", "(test_case|example|sample|test|item|record)_id", "id", "uuid|uid|key|case", ".+_id"]
ROW_NUMBERS = "row|row_id|row_number|index|idx|no|number|unnamed_0"

REFERENCES = [f"reference|{_PERSON}_{_ANSWER}|{_ANSWER}_{_PERSON}|human|gold|truth|ground_truth|expected", "label"]
RATERS = f"(rater|annotator|human|reviewer|labell?er)_?(\\d+|[a-e])(_{_ANSWER})?"
# Only where the cases have a file of their own.
LAST_REFERENCES = _ANSWER
CRITERIA = "(label|human|reference)_(.+)"

OLD = f"(baseline|old|previous|current|prod|production)(_{_MACHINE})?(_{_ANSWER})?|{_ANSWER}_(baseline|old)"
NEW = f"(candidate|new)(_{_MACHINE})?(_{_ANSWER})?|{_ANSWER}_(candidate|new)"
WORD_ANSWERS = ["verdict", f"({_MACHINE}_)?{_WORD}|{_WORD}_{_MACHINE}|prediction|predicted|judge|success"]
SCORE_ANSWERS = ["score", f"({_MACHINE}_)?{NUMBER}|{NUMBER}_{_MACHINE}"]
LAST_ANSWERS = f".+_{_ANSWER}|({_ANSWER}|scores|feedback)_.+"

GROUPS = f"group|{GROUPING.pattern}"
INPUTS = "question|query|prompt|user_input|user_message|instruction|request"
OUTPUTS = "response|answer|completion|actual_output|model_output|reply"
PARTITIONS = "partition|split"
REASON = "(reason|reasoning|explanation|rationale|justification|critique)"
REPEATS = "run|run_index|run_number|trial|epoch|rep|repetition|repeat_index"
BESIDE_ANSWERS = {"reason": f"({_MACHINE}_)?{REASON}", "error": f"({_MACHINE}_)?(error|error_message|exception)"}
AMOUNTS = {"cost": "(judge_)?cost(_usd)?", "latency": "(judge_)?latency(_ms|_s|_seconds)?"}
