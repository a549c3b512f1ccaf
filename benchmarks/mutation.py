"""Mutation testing of the code that decides: the statistics, the evidence, the gate, the pool and the change rules.

    python benchmarks/mutation.py [--only TEXT] [--sample N] [--survivors-of FILE] > build/mutants.txt

One pass over the tests notes the lines and conditions that each reaches. Then each mutant is patched into a
forked process, which tries the likeliest tests for a moment. Those that are left meet every test that could notice
them, many at a time. A mutant counts as killed only once it has failed a test alone. Texts are not mutated.
One mutant can hide another, so some survivors are false: `--survivors-of` tries them again without those that died.
"""

import argparse
import ast
import builtins
import copy
import gc
import importlib
import inspect
import math
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, count, takewhile, zip_longest
from pathlib import Path
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol

PROJECT = Path(__file__).resolve().parent.parent
TESTS = ["stats", "gate", "evidence", "pull_request", "pool", "git", "render", "config"]
# These only display or advise, so no fault in them can change a decision.
EXEMPT = {"figures", "changes", "plan", "calibrate", "draft", "preview", "forecast", "planning"}
FILES = [
    path
    for pattern in (
        "stats/bound.py",
        "stats/arrays.py",
        "stats/betting.py",
        "stats/exponentials.py",
        "pool/*.py",
        "evidence/*.py",
        "gate/*.py",
        "records/*.py",
        "pull_request/*.py",
        "pull_request/rules/*.py",
        "model/requirement.py",
        "model/decision.py",
    )
    for path in sorted((PROJECT / "src/evalgate").glob(pattern))
    if path.stem not in EXEMPT
]
_QUICK_SECONDS = 1
_HUNG_SECONDS = 120
_PAIRS = [
    (ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Is, ast.IsNot),
    (ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.BitAnd, ast.BitOr), (ast.And, ast.Or),
]  # fmt: skip
OPERATORS = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_NAME_PAIRS = [
    ("min", "max"),
    ("any", "all"),
    ("fmin", "fmax"),
    ("minimum", "maximum"),
    ("lowest", "highest"),
    ("base", "head"),
]
NAMES = dict(_NAME_PAIRS) | {second: first for first, second in _NAME_PAIRS}


def variants(node):
    """What could stand in this node's place."""

    def changed(**fields):
        variant = copy.copy(node)
        variant.__dict__.update(fields)
        return variant

    match node:
        case ast.Compare(ops=[first, *rest]) if type(first) in OPERATORS:
            yield changed(ops=[OPERATORS[type(first)](), *rest])
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS:
            yield changed(op=OPERATORS[type(op)]())
        case ast.BoolOp(values=values):
            for index in range(len(values)):
                kept = values[:index] + values[index + 1 :]
                yield changed(values=kept) if kept[1:] else kept[0]
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield changed(value=not value)
        case ast.Constant(value=int(value) | float(value)):
            yield changed(value=value + 1)
        case ast.Name(id=name, ctx=ast.Load()) if name in ("min", "max", "any", "all"):
            yield changed(id=NAMES[name])
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in NAMES:
            yield changed(attr=NAMES[name])
        case ast.If() | ast.IfExp():
            yield from (changed(test=ast.Constant(value)) for value in (True, False))
        case ast.comprehension(ifs=[_, *_]):
            yield changed(ifs=[])
    if isinstance(node, ast.AugAssign | ast.Raise) or (
        isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
    ):
        yield ast.Pass()


def slots(node, line=None):
    """Each place inside a function that holds a node, with the line of its statement."""
    for field, value in ast.iter_fields(node):
        is_wording = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("message", "fix", "problem")
        if field in ("annotation", "returns", "decorator_list", "args") and not isinstance(node, ast.Call):
            continue
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST) and not isinstance(child, ast.JoinedStr | ast.Assert) and not is_wording:
                is_inside = line is not None or isinstance(node, ast.FunctionDef)
                own = (child.lineno if isinstance(child, ast.stmt) else line) if is_inside else None
                if own:
                    yield (value, index) if index is not None else (node.__dict__, field), child, own
                yield from slots(child, own)


def position(node):
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def trigger(node, variant):
    """The condition, and its value, without which the mutant acts just as the original does."""
    if isinstance(node, ast.If | ast.IfExp):
        return position(node.test), not variant.test.value
    if isinstance(node, ast.comprehension):
        return position(node.ifs[0]), False
    if isinstance(node, ast.BoolOp):
        kept = variant.values if len(node.values) > 2 else [variant]
        dropped = next(value for value in node.values if value not in kept)
        return position(dropped), isinstance(node.op, ast.Or)
    return None


def count_mutants(path):
    return sum(1 for _, node, _ in slots(ast.parse(path.read_text())) for _ in variants(node))


def mutants(path, chosen):
    """The file's mutants whose numbers are among those chosen."""
    tree = ast.parse(path.read_text())
    numbers = count()
    for (holder, key), node, line in list(slots(tree)):
        for variant in variants(node):
            if next(numbers) not in chosen:
                continue
            holder[key] = variant
            code = compile(ast.fix_missing_locations(tree), str(path), "exec")
            holder[key] = node
            before, after = (ast.unparse(item).partition("\n")[0][:110] for item in (node, variant))
            needs = trigger(node, variant)
            # The last operand is also the result, so its dropping can show whatever its truth.
            if isinstance(node, ast.BoolOp) and needs[0] == position(node.values[-1]):
                places = [needs, (needs[0], not needs[1])]
            else:
                places = [needs or (line, True)]
            yield places, f"{path.parent.name}/{path.name}:{line}: {before}  =>  {after}", code


def probed(path):
    """The module, with every statement and every condition's value reported to `_probe`."""
    tree = ast.parse(path.read_text())

    def wrapped(node):
        arguments = [ast.Constant((str(path), position(node))), node]
        return ast.copy_location(ast.Call(ast.Name("_probe", ast.Load()), arguments, []), node)

    for (holder, _), node, line in list(slots(tree)):
        if isinstance(node, ast.stmt):
            arguments = [ast.Constant((str(path), line)), ast.Constant(True)]
            call = ast.Expr(ast.Call(ast.Name("_probe", ast.Load()), arguments, []))
            holder.insert(holder.index(node), ast.copy_location(call, node))
        if isinstance(node, ast.If | ast.IfExp):
            node.test = wrapped(node.test)
        elif isinstance(node, ast.comprehension):
            node.ifs = list(map(wrapped, node.ifs))
        elif isinstance(node, ast.BoolOp):
            node.values = list(map(wrapped, node.values))
    return compile(ast.fix_missing_locations(tree), str(path), "exec")


def function_codes(module_code):
    def nested(code):
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield constant
                yield from nested(constant)

    return {code.co_qualname: code for code in nested(module_code) if "<" not in code.co_qualname}


def patch(codes):
    """Gives the live functions these codes."""
    for code in codes:
        functions = Mutation.functions[code.co_filename, code.co_qualname]
        # Only a class's body has no function. Unpatched, every mutant would pass for a survivor.
        assert functions or not code.co_flags & inspect.CO_NEWLOCALS, code.co_qualname
        for function in functions:
            function.__code__ = code


@dataclass(eq=False)
class Mutant:
    name: str
    path: Path
    # Of the one function that differs.
    code: CodeType
    tests: set


class Mutation:
    functions = defaultdict(list)  # noqa: RUF012

    def __init__(self, options):
        self.options = options
        self.reached = defaultdict(set)
        self.seconds = {}

    def note_coverage(self, items):
        for path in FILES:
            importlib.import_module(".".join(path.relative_to(PROJECT / "src").with_suffix("").parts))
        gc.unfreeze()  # the tests freeze what is loaded, which hides it from the next line
        for function in gc.get_objects():
            if isinstance(function, FunctionType):
                self.functions[function.__code__.co_filename, function.__code__.co_qualname].append(function)

        def probe(place, value):
            try:
                self.reached[place[0], (place[1], bool(value))].add(index)
            except ValueError:  # an array has no truth
                return value
            return value

        gc.freeze()
        builtins._probe = probe
        for path in FILES:
            patch(function_codes(probed(path)).values())
        for index, item in enumerate(items):
            started = time.monotonic()
            if not passes(item):
                tell(f"Left out, as it fails without a mutant: {item.nodeid}")
                for tests in self.reached.values():
                    tests.discard(index)
            self.seconds[index] = time.monotonic() - started
        for path in FILES:
            patch(function_codes(compile(path.read_text(), str(path), "exec")).values())

    def rarity(self, path):
        """A rank for each test. Those that take an unusual way through the file come first."""
        ways = defaultdict(set)
        for (file, line), tests in self.reached.items():
            for index in tests if file == str(path) else ():
                ways[index].add(line)
        seen, rank = Counter(), {}
        for index in sorted(ways, key=lambda index: zlib.crc32(bytes(index))):
            seen[frozenset(ways[index])] += 1
            rank[index] = seen[frozenset(ways[index])], self.seconds[index]
        return rank

    def choose(self, paths):
        """The numbers of each file's mutants to try: all of them, or a seeded sample."""
        every = [(path, number) for path in paths for number in range(count_mutants(path))]
        size = min(self.options.sample or len(every), len(every))
        tell(f"Drew {size:,} of the {len(every):,} mutants of {len(paths)} files")
        chosen = defaultdict(set)
        for path, number in random.Random(self.options.seed).sample(every, size):
            chosen[path].add(number)
        return chosen

    def find_mutants(self, path, chosen):
        again = self.options.survivors_of and set(self.options.survivors_of.read_text().splitlines())
        original = function_codes(compile(path.read_text(), str(path), "exec"))
        for places, name, module_code in mutants(path, chosen):
            changed = [code for key, code in function_codes(module_code).items() if code != original[key]]
            if changed and (not again or name in again):  # a method's class comes before it
                yield Mutant(name, path, changed[-1], set().union(*(self.reached[str(path), at] for at in places)))

    def killer(self, group, order, seconds=math.inf):
        """The first test that fails, crashes or hangs with these mutants in place, or None."""
        reading, writing = os.pipe()
        if not (child := os.fork()):
            with tempfile.TemporaryDirectory() as scratch:
                self.items[0].config._tmp_path_factory._basetemp = Path(scratch)
                patch(mutant.code for mutant in group)
                signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
                for index in takewhile(lambda _: processor_seconds() < seconds, order):
                    os.write(writing, f"{index} ".encode())
                    signal.alarm(_HUNG_SECONDS)
                    if not passes(self.items[index]):
                        break
                else:
                    os.write(writing, b"None")
            os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            answer = pipe.read()
        os.waitpid(child, 0)
        return ast.literal_eval(answer.split()[-1])

    def try_each(self, numbers):
        """Those of one file's mutants that outlast the likeliest tests."""
        kills, recent, rarity, left = Counter(), [], self.rarity(self.mutants[numbers[0]].path), []
        for number in numbers:
            mutant = self.mutants[number]
            # Tests that killed this mutant's neighbours are the likeliest to kill it.
            order = sorted(
                mutant.tests,
                key=lambda index: (index not in recent[-3:], rarity[index][0], -kills[index], rarity[index]),
            )
            if (found := self.killer([mutant], order, _QUICK_SECONDS)) is None:
                tell(f"Outlasted the likeliest of {len(order)} tests: {mutant.name}")
                left.append(number)
            else:
                kills[found] += 1
                recent.append(found)
        return left

    def try_together(self, numbers):
        """Prints the survivors. Returns their count, and the mutants that failed a test only beside another."""
        group, postponed = {self.mutants[number]: number for number in numbers}, []
        order = sorted(set().union(*(mutant.tests for mutant in group)))
        while (failed := self.killer(group, order)) is not None:
            suspects = [mutant for mutant in group if failed in mutant.tests]
            while len(suspects) > 1:
                half = len(suspects) // 2
                suspects = suspects[half:] if self.killer(suspects[:half], [failed]) is None else suspects[:half]
            number = group.pop(suspects[0])
            if self.killer(suspects, [failed]) is None:
                postponed.append(number)
            order = [index for index in order if index >= failed and any(index in mutant.tests for mutant in group)]
        print("".join(f"{mutant.name}\n" for mutant in group), end="", flush=True)
        return len(group), postponed

    def split(self, numbers, key):
        parts = defaultdict(list)
        for number in numbers:
            parts[key(self.mutants[number])].append(number)
        return list(parts.values())

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        Mutation.running, self.items = self, session.items
        self.note_coverage(session.items)
        paths = [path for path in FILES if any(text in str(path) for text in self.options.only or [""])]
        chosen = self.choose(paths)
        self.mutants = [mutant for path in sorted(chosen) for mutant in self.find_mutants(path, chosen[path])]
        left, survivors = range(len(self.mutants)), 0
        with multiprocessing.get_context("fork").Pool() as pool:
            if not self.options.survivors_of:
                left = sorted(chain(*pool.map(_try_each, self.split(left, lambda mutant: mutant.path), 1)))
            tell(f"{len(left):,} of {len(self.mutants):,} mutants go on to meet every test")
            while left:
                # A function can hold one mutant at a time.
                by_function = self.split(left, lambda mutant: (mutant.path, mutant.code.co_qualname))
                groups = [[number for number in row if number is not None] for row in zip_longest(*by_function)]
                results = pool.map(_try_together, groups, 1)
                survivors += sum(count for count, _ in results)
                left = [number for _, postponed in results for number in postponed]
        print(f"{len(self.mutants) - survivors:,} of {len(self.mutants):,} mutants killed", flush=True)
        return True


def _try_each(numbers):
    return Mutation.running.try_each(numbers)


def _try_together(numbers):
    return Mutation.running.try_together(numbers)


def tell(progress):
    print(progress, file=sys.stderr, flush=True)


def processor_seconds():
    """Of this process and its children. By the clock, a busy machine would try fewer tests."""
    return sum(os.times()[:4])


def passes(item):
    # Naming a next test keeps the session's fixtures alive.
    return not any(report.failed for report in runtestprotocol(item, log=False, nextitem=item.session))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", help="Only files whose path holds this text.")
    parser.add_argument("--sample", type=int, help="Only so many mutants, drawn at random.")
    parser.add_argument("--seed", type=int, default=1, help="Of the sample.")
    parser.add_argument("--survivors-of", type=Path, help="Only the mutants that this earlier output lists.")
    tests = [str(PROJECT / "tests" / name) for name in TESTS]
    # Tests that generate their input or start a process are slow, or would not see the patch.
    selection = [
        "-m",
        "not hypothesis",
        "-k",
        "not another_process and not two_hundred and not past_a_limit and not no_numpy and not random_histories",
    ]
    sys.exit(
        pytest.main([*tests, *selection, "-qs", "--tb=no", "-p", "no:cacheprovider"], [Mutation(parser.parse_args())])
    )
