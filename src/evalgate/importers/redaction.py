"""Keeps API keys and home folders out of a table that will be committed."""

import re
from collections.abc import Iterable

_CUT = "[redacted]"
_LONGEST_REASON, _LONGEST_ERROR = 2000, 300
_SECRET_NAME = r"(?:api[ _-]?key|(?:access|secret|private)[_-]?key|token|secret|password|authorization)"
_SETTING = re.compile(_SECRET_NAME + "$", re.IGNORECASE)

# Each pattern is tried only on text that holds one of its marks. Most reasons hold none.
_PRIVATE = [
    (
        ("/home/", "/users/", "/root/", "\\users\\", "~/"),
        re.compile(
            r"""(?ix) (?: [a-z]:[\\/]+users[\\/]+ (?:[^\\/\n"']{1,40}(?=[\\/]))?
                | (?:/mnt/[a-z]|/var|/usr|/export|(?<![\w.])) /(?-i:home|Users|root)/ | (?<![\w/])~/ )
                [^\s"'`)]*"""
        ),
    ),
    (
        ("sk-", "sk_", "xai-", "hf_", "r8_", "pplx-", "lsv2_", "ghp_", "ghs_", "gho_", "github_pat_", "xox"),
        re.compile(
            r"\b(?:g?sk[-_]|xai-|hf_|r8_|pplx-|lsv2_|gh[pso]_|github_pat_|xox[abp]-)"
            r"(?=[\w*-]{0,60}[\dA-Z*])[\w*-]{16,}"
        ),
    ),
    (("aiza", "akia", "asia", "eyj"), re.compile(r"\b(?:AIza[\w-]{30,}|A[KS]IA[A-Z\d]{16}|eyJ[\w.-]{30,})")),
]
_CREDENTIALS = [
    (("://",), re.compile(r"(?<=://)[^\s/@]+(?=@)")),
    (("bearer ", "basic "), re.compile(r"(?i)\b(?:bearer|basic) (?=[\w.~+/-]{0,60}[\d=])[\w.~+/=-]{8,}")),
    (
        ("key", "token", "secret", "password", "authorization", "sig="),
        re.compile(
            rf"""(?ix) (?: [?&](?:key|sig)= | (?-x:{_SECRET_NAME}) (?:\ provided)? \\?["']? \s? [:=] \s? )
                \\?["']? [^\s"'&,;]{{8,}}"""
        ),
    ),
]
_LONG_WORD = re.compile(r"[A-Za-z\d+_=-]{20,}")
_RANDOM = re.compile(r"(?:\d[A-Za-z]+\d.*?){2}|(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20}")
_STACK = re.compile(r"\n\s*(?:Stack Trace:|at \S)")


class Redactor:
    def __init__(self, settings: Iterable[object]) -> None:
        self.keys = sorted(_configured_keys(settings), key=lambda key: (-len(key), key))

    def name(self, text: str) -> str:
        """For ids, labels and models, which may look random and must not change without cause."""
        for key in self.keys:
            text = text.replace(key, _CUT)
        return _cut(text, _PRIVATE)

    def reason(self, text: str, longest: int = _LONGEST_REASON) -> str:
        # Shortened again afterwards, so that half a key is never left at the end.
        kept = _cut(self.name(text[: longest + 500]), _CREDENTIALS)
        kept = _LONG_WORD.sub(lambda word: _CUT if _RANDOM.search(word[0][:200]) else word[0], kept)
        if len(text) > longest + 500:
            kept = kept[:-200]
        return kept[:longest] + "…" if max(len(text), len(kept)) > longest else kept

    def error(self, text: str) -> str:
        """One line, without the stack. A Python traceback ends with its message."""
        head, traceback, _ = text.partition("Traceback (most recent call last)")
        if traceback:
            text = head + text.rstrip().rpartition("\n")[2]
        text = _STACK.split(text[:_LONGEST_REASON], maxsplit=1)[0]
        return self.reason(" ".join(text.split()), _LONGEST_ERROR)


def _cut(text: str, patterns: Iterable[tuple[tuple[str, ...], re.Pattern[str]]]) -> str:
    lower = text.lower()
    for marks, pattern in patterns:
        for mark in marks:
            if mark in lower:
                text = pattern.sub(_CUT, text)
                break
    return text


def _configured_keys(settings: Iterable[object]) -> set[str]:
    """The values of `apiKey` and its like, which may have any form."""
    keys: set[str] = set()
    pending = list(settings)
    while pending and len(keys) < 100:
        setting = pending.pop()
        if isinstance(setting, list):
            pending += setting
        elif isinstance(setting, dict):
            for name, value in setting.items():
                if not isinstance(value, str):
                    pending.append(value)
                elif _SETTING.search(name) and len(key := value.removeprefix("Bearer ")) >= 8:
                    keys.add(key)
    return keys
