"""What the user said, and how to ask for the rest."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evalgate.model.findings import invalid
from evalgate.model.metrics import Kind
from evalgate.model.task import Thresholds
from evalgate.model.text import listing, quote


class Request(Struct, frozen=True, kw_only=True):
    cases: Path
    # With `run`, it is the cases until the judge has run.
    candidate: Path
    baseline: Path | None = None
    pool: Path | None = None
    judge: Sequence[str] = ()
    run: str | None = None
    fields: Sequence[str] = ()
    jobs: int = 1
    model: str | None = None
    task: str | None = None
    kind: Kind | None = None
    labelled_by: Literal["human", "verifiable", "model"] | None = None
    id: Sequence[str] = ()
    criteria: Sequence[str] = ()
    reference: Sequence[str] = ()
    column: str | None = None
    baseline_column: str | None = None
    # The files' names for evalgate's other columns. An empty name means that there is none.
    columns: dict[str, str] = {}
    # Words, by the outcome that they stand for.
    words: dict[str, Sequence[str]] = {}
    scale: tuple[float, float] | None = None
    thresholds: Thresholds | None = None
    action: str | None = None
    root: Path | None = None
    # What to do with tables that hold texts. By default it asks before it copies any into the repository.
    texts: Literal["copy", "hash"] | None = None
    # The share of the units to put in a holdout.
    holdout: float | None = None
    chosen_blind: bool = False
    team_of_one: bool | None = None

    @property
    def tables(self) -> list[Path]:
        """The cases, the candidate's results and, if there is one, the baseline's."""
        if self.baseline or self.baseline_column:
            return [self.cases, self.candidate, self.baseline or self.candidate]
        return [self.cases, self.candidate]

    @property
    def named_columns(self) -> list[str]:
        named = [*self.id, *self.reference, self.column, self.baseline_column, *self.columns.values()]
        return [name for name in named if name]


class OpenChoice(Struct, frozen=True):
    """`flags` says how to give the answer on the command line."""

    text: str
    options: Sequence[str]
    flags: str
    # The answer where nobody can be asked, if one is safe.
    default: int | None = None


# Returns the position of the chosen option.
Ask = Callable[[OpenChoice], int]


def name_the_flags(question: OpenChoice) -> int:
    """Stands in for a person where there is no terminal."""
    if question.default is not None:
        return question.default
    raise invalid("usage", question.text, question.flags)


def which_column(found: list[str], possible: list[str], file: str, what: str, flag: str, ask: Ask) -> str:
    """The one that was found. Of several it asks, and with none it offers all that are possible."""
    if len(found) == 1:
        return found[0]
    options = found or possible
    text = f"Which column of {quote(file)} holds {what}?"
    if not options:
        raise invalid("missing-column", f"{text} None seems to.", f"Add that column, or name it with `{flag} COLUMN`.")
    flags = f"Name it with `{flag} COLUMN`: {listing(options, most=20, last='or')}. If none does, add one."
    return options[ask(OpenChoice(text, options, flags))]
