"""Mutates the importers' fixtures and imports the results, looking for a traceback, a hang or a leak.

    python benchmarks/fuzz_importers.py --seconds 600 --seed 1

Round N of a seed is the same on every machine. `--only N` runs it alone, and keeps its file.
"""

import argparse
import contextlib
import io
import itertools
import json
import random
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

from evalgate.commands import import_
from evalgate.importers.archive import members
from evalgate.importers.tools import TOOLS
from evalgate.model.findings import InvalidInputError

FIXTURES = Path(__file__).parent.parent / "tests/importers/fixtures"
HANG_SECONDS = 5
KEY, HOME = "sk-stub-0123456789abcdefghij", "/home/someone"
DEEP = "stands for valid JSON, nested about as deeply as a parser can bear"
ODD_VALUES = [
    DEEP,
    *(None, True, False, 0, 1, -1, 2, 0.5, 2**63, 10**400, float("nan"), float("inf"), -1e308),
    *("", " ", "None", "C", "P", "__invalid__", "=1+1", "\ud800", "\x00", "a\r\nb", "`", "content"),
    *(KEY, f"{HOME}/x", "1a" * 50_000, "sk-" * 30_000, "\n " * 50_000, "Traceback (most recent call last)"),
    *([], {}, [None], [[]], [{}], {"": None}, {"id": {}}, {"a": "C", "b": 1}, [1, "a"], {KEY: "C"}),
]
OPTIONS = {
    "id_field": ["id", "content", "name", "description", "metadata.case", "vars.output", "input"],
    "metric": ["correct", "both", "factuality", "script", "unweighted", "quality", "choice", "match"],
    "arm": [1, 2, 0],
    "keep": [["output"], ["metadata"], ["group"], ["input", "vars.input"]],
    "allow_incomplete": [True],
}
# Options under which the file imports before it is mutated.
WORKING = {"several": {"arm": 1}, "skipped": {"allow_incomplete": True}}
UNREAD = {"events", "events_data", "tokenUsage", "reductions", "prompts", "completionDetails"}


class HangError(BaseException):
    pass


def slots(value):
    """Every (container, key), but for the bulky parts that no importer reads."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        if key not in UNREAD:
            yield from slots(value[key])


def mutate_tree(tree, rng):
    places = list(slots(tree))
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        container, key = rng.choice(places)
        move, odd = rng.random(), json.dumps(rng.choice(ODD_VALUES))
        with contextlib.suppress(LookupError):  # an earlier move may have removed the slot
            if move < 0.4:
                container[key] = json.loads(odd)
            elif move < 0.6 and isinstance(key, str):  # the same field in every row
                for other, name in places:
                    if name == key:
                        other[name] = json.loads(odd)
            elif move < 0.8:
                del container[key]
            elif move < 0.9 and isinstance(container, list):
                container.append(json.loads(json.dumps(container[key])))
            else:
                other, name = rng.choice(places)
                container[key] = json.loads(json.dumps(other[name]))


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 8])):
        # An archive's directory is at its end.
        at = rng.randint(rng.choice([0, max(len(data) - 1200, 0)]), len(data))
        move = rng.random()
        if move < 0.7:
            data[at : at + 1] = rng.choice([rng.randbytes(1), b"\xff", b"\0"])
        elif move < 0.8:
            del data[at : at + rng.choice([1, 30, len(data)])]
        else:
            data[at:at] = rng.choice([b"[" * 5000, b'{"a":' * 900, b"9" * 5000, b"\xef\xbb\xbf", b"\n"])
    return bytes(data)


def dump(value, rng):
    depth = rng.randint(960, 1000)
    return json.dumps(value).replace(json.dumps(DEEP), "[" * depth + "]" * depth)


def mutant(path, rng):
    if rng.random() < (0.5 if path.suffix == ".eval" else 0.1):
        return mutate_bytes(path.read_bytes(), rng)
    if path.suffix == ".eval":
        tree = {name: json.loads(data) for name, data in members(path, ("header", "samples/", "_journal/st"))}
        mutate_tree(tree, rng)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, value in tree.items():
                archive.writestr(zipfile.ZipInfo(name), dump(value, rng), zipfile.ZIP_DEFLATED, 1)
        return mutate_bytes(packed.getvalue(), rng) if rng.random() < 0.3 else packed.getvalue()
    text = path.read_text(encoding="utf-8")
    tree = [json.loads(piece) for piece in (text.splitlines() if path.suffix == ".jsonl" else [text])]
    mutate_tree(tree, rng)
    return "\n".join(dump(value, rng) for value in tree).encode()


def play(seed, number, sources, folder):
    rng = random.Random(f"{seed}:{number}")
    source = rng.choice(sources)
    file, table = folder / f"export{source.suffix}", folder / rng.choice(["table.csv", "table.jsonl"])
    file.write_bytes(mutant(source, rng))
    table.unlink(missing_ok=True)
    options = dict(WORKING.get(source.stem.partition("-")[0], {}))
    if "arm" in options:
        options["metric"] = rng.choice(OPTIONS["metric"][:5])
    options |= {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.1}
    if "metric" in options:
        options["metric"] = [options["metric"], *rng.sample(OPTIONS["metric"], rng.choice([0, 0, 0, 1]))]
    tool = (source if rng.random() < 0.97 else rng.choice(sources)).parent.name
    if tool not in TOOLS:  # it is read as a plain table
        tool, options = "table", {}
    elif TOOLS[tool].read_labels:
        options["labels"] = rng.random() < 0.4
    signal.alarm(HANG_SECONDS)
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import_.run(tool, file, table, **options)
    except InvalidInputError:
        assert not table.exists(), "a refusal left a table"
        return "refused"
    finally:
        signal.alarm(0)
    text = table.read_text(encoding="utf-8")
    # `import table` keeps single words as they are, and says so.
    assert tool == "table" or (KEY not in text and HOME not in text), "a key or a home folder reached the table"
    return "imported"


def hang(*_):
    raise HangError


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", type=int, metavar="ROUND")
    arguments = parser.parse_args()
    sources = sorted(path for path in FIXTURES.glob("*/*") if path.suffix in (".json", ".jsonl", ".eval"))
    signal.signal(signal.SIGALRM, hang)
    if arguments.only is not None:
        folder = Path(tempfile.mkdtemp())
        print(f"The files are in {folder}.")
        print(play(arguments.seed, arguments.only, sources, folder))
        return 0
    totals, seen, end = Counter(), set(), time.monotonic() + arguments.seconds
    with tempfile.TemporaryDirectory() as folder:
        for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            try:
                totals[play(arguments.seed, number, sources, Path(folder))] += 1
            except (Exception, HangError) as error:
                totals["faults"] += 1
                frame = traceback.extract_tb(error.__traceback__)[-1]
                if (place := f"{Path(frame.filename).name}:{frame.lineno}") not in seen:
                    seen.add(place)
                    print(f"round {number}: {place}: {error!r:.200}", flush=True)
    print(f"{totals.total():,} rounds: {totals['imported']:,} imported, {totals['refused']:,} refused,", end=" ")
    print(f"{totals['faults']:,} faults")
    return 1 if totals["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
