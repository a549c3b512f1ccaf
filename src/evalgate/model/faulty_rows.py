"""One finding for all the rows that share a fault."""

from msgspec import structs

from evalgate.model.findings import Code, Example, Finding, Place, finding
from evalgate.model.text import plural

MOST_EXAMPLES = 5


def faulty_rows(
    code: Code, count: int, noun: str, problem: str, fix: str, examples: tuple[Example, ...], nouns: str | None = None
) -> Finding:
    """It stands at the first example, and reads "3 rows have PROBLEM"."""
    message = f"{plural(count, noun, nouns)} {'has' if count == 1 else 'have'} {problem}."
    item = finding(code, message, fix, Place(examples[0].file, examples[0].line))
    return structs.replace(item, count=count, examples=examples)
