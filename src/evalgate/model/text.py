"""Words for messages. Text from files enters a message only through `quote`."""

import re
import shlex
from collections.abc import Iterable

# Control characters, bidirectional overrides and lone surrogates can all disguise or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_OMISSION = " […] "


def one_line(text: str) -> str:
    """Text that cannot move the cursor, start a new line or hold a workflow command."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split())).replace("##[", "## [")


def inert(text: str) -> str:
    """One line that is also safe at the very start of a log's line."""
    line = one_line(text)
    return "'" + line if line.startswith("::") else line


def quote(value: object, longest: int = 120) -> str:
    """A Markdown code span that the value cannot close. It reads well on a terminal too."""
    text = one_line(str(value)[: longest * 4])
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def shortened(text: str, longest: int | None) -> str:
    """The start and the end of a longer text, with a mark between them. A judge's conclusion often comes last."""
    if longest is None or len(text) <= longest:
        return text
    kept = max(longest - len(_OMISSION), 2) // 2
    return text[:kept] + _OMISSION + text[-kept:]


def printable(text: str) -> str:
    """Like `one_line`, but it keeps the text's lines and their indentation."""
    lines = (_UNPRINTABLE.sub("\ufffd", line.expandtabs(4)) for line in text.splitlines())
    return "\n".join(lines).replace("##[", "## [")


def command(*words: str) -> str:
    """A command line that is safe to paste into a shell, as a code span."""
    return quote(shlex.join(words), longest=1000)


def listing(values: Iterable[object], most: int = 8, last: str = "and") -> str:
    """Quoted values in a sentence: `a`, `b` and `c`."""
    items = list(values)
    words = [quote(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return joined(words, last)


def joined(words: list[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    return f"{number(count)} {noun if count == 1 else nouns or noun + 's'}"


def number(value: float, digits: int = 3) -> str:
    """A number with about that many significant digits, never in exponent form."""
    if value == int(value) or abs(value) >= 10 ** (digits - 1):
        return f"{round(value):,}"
    exponent = int(f"{value:e}".partition("e")[2])
    return f"{value:,.{min(digits - 1 - exponent, 15)}f}".rstrip("0").rstrip(".")


def about_as_many(count: int) -> int:
    """A forecast, rounded up to the two digits that it can claim."""
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def percent(share: float, decimals: int = 1) -> str:
    """A share as a percentage. Only exactly none and exactly all read as 0% and 100%."""
    while decimals < 8 and share not in (0, 1) and round(share * 100, decimals) in (0, 100):
        decimals += 1
    return f"{share * 100 + 0.0:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The nearest known name, or else all of them, as a sentence."""
    import difflib

    names = list(known)
    if close := difflib.get_close_matches(word[:100].casefold(), names, n=1):
        return f"Did you mean {quote(close[0])}?"
    return f"Use {listing(names, most=16, last='or')}." if names else ""
