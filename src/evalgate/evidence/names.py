"""What the usual names of columns say about their contents. Patterns are over `plain_name`."""

import re

from evalgate.model.task import EACH_CRITERION

PERSON = "(human|gold|golden|true|expected|ground_truth|gt|expert|manual|annotator|reviewer|reference)"
MACHINE = "(judge|llm|llm_judge|model|grader|eval|evaluator|auto|ai|pred|predicted)"
WORD = "(verdict|label|class|category|result|outcome|decision|judge?ment|pass|passed|pass_fail|choice|winner)"
NUMBER = "(score|rating|grade)"
ANSWER = f"({WORD}|{NUMBER})"
INPUTS = "question|query|prompt|user_input|user_message|instruction|request"
OUTPUTS = "response|answer|completion|actual_output|model_output|reply"
GROUPING = re.compile(
    r"(conversation|conv|session|thread|dialog|dialogue|chat|document|doc|article|source|user|customer|patient"
    r"|prompt|question|trace|ticket|group|cluster|parent)[_.-]?id|conversation|session|thread|cluster"
)

_TEXTS = "text|content|message|messages|transcript|sentence|passage|document|article|summary|claim|generation|body"
_TRUTH = "human|humans|gold|golden|true|truth|groundtruth|gt|expected|manual|reference|target"
# A model can hold these jobs too, as in `llm_annotator`.
_JOBS = r"(expert|annotator|reviewer|rater|labell?er)\d*"
_MODELS = rf"{MACHINE}|prediction|judged|(gpt|claude|gemini|llama)\w*"
_EARLIER = "baseline|old|previous|prev|current|prod|production"

_STEP = "(judge|llm|grader|grading|scorer|scoring|eval|evaluator|evaluation|parse|parser|parsing|json|api|call)"
_TROUBLE = "(error|errored|failed|failure|exception|timeout|timed_out)"
_FAILURE_FLAG = re.compile(
    rf"({_STEP}_){{1,2}}{_TROUBLE}(_(message|msg|reason))?|failed_to_(parse|score|grade|judge)"
    r"|(error|exception)_(message|msg)|error|err|errored|exception|traceback|timed_out|is_error|unparse?able"
)
_SUCCESS_FLAG = re.compile("(parse|parsed|parsing|scoring|api|call)_(ok|success|succeeded)")
_STATUS = re.compile(rf"(({_STEP}|run|http)_)?status(_code)?")


def plain_name(column: str) -> str:
    """`Human Label`, `human-label` and `humanLabel` are all `human_label`."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column)
    return re.sub(r"[\W_]+", "_", apart.casefold()).strip("_")


def _has_word(column: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in plain_name(column).split("_"))


def says_person(column: str) -> bool:
    """Whether the name says that the column holds people's labels."""
    if _has_word(column, _TRUTH):
        return True
    return _has_word(column, _JOBS) and not _has_word(column, _MODELS)


def says_machine(column: str) -> bool:
    return _has_word(column, _MODELS) and not says_person(column)


def says_answer(column: str) -> bool:
    return _has_word(column, f"{ANSWER}|pred|prediction|predicted")


def says_earlier_judge(column: str) -> bool:
    return _has_word(column, _EARLIER)


def says_input(column: str) -> bool:
    return re.fullmatch(f"({INPUTS})(_text)?|input_text", plain_name(column)) is not None


def says_text(column: str) -> bool:
    """Whether it is a usual name for what a judge reads."""
    pattern = f"((model|assistant|bot|agent|generated)_)?({OUTPUTS}|{_TEXTS})(_text|_[ab12])?|output_(text|[ab12])"
    return says_input(column) or re.fullmatch(pattern, plain_name(column)) is not None


def says_judging(column: str) -> bool:
    """Whether the name mentions a step of judging, as `parse_error` does and `status` does not."""
    return _has_word(column, _STEP)


def _last_part(column: str) -> str:
    return plain_name(column.replace(EACH_CRITERION, "").strip(".").rpartition(".")[2])


def is_failure_flag(column: str) -> bool:
    """Whether the column tells that a call broke: by being filled, by being false, or by a status."""
    return bool(_FAILURE_FLAG.fullmatch(_last_part(column))) or is_success_flag(column) or is_status(column)


def is_success_flag(column: str) -> bool:
    return _SUCCESS_FLAG.fullmatch(_last_part(column)) is not None


def is_status(column: str) -> bool:
    return _STATUS.fullmatch(_last_part(column)) is not None
