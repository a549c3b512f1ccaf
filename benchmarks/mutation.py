"""Mutation testing of the code that decides: the statistics, the evidence checks, the gate and the change rules.

    python benchmarks/mutation.py [--only TEXT] [--survivors-of FILE] > build/mutants.txt

One pass over the tests notes the lines and conditions that each reaches. Then each mutant is patched into a
forked process, which runs the tests that could notice it until one fails. Texts are not mutated.
"""

import argparse
import ast
import builtins
import contextlib
import copy
import gc
import importlib
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol

PROJECT = Path(__file__).resolve().parent.parent
TESTS = ["stats", "gate", "evidence", "change", "git", "render", "config"]
# These only display or advise, so no fault in them can change a decision.
EXEMPT = {"association", "trend", "figures", "changes", "plan", "calibrate", "advice", "drafting"}
FILES = [
    path
    for pattern in (
        "stats/bound.py",
        "stats/arrays.py",
        "evidence/*.py",
        "gate/*.py",
        "change/*.py",
        "model/requirement.py",
        "model/decision.py",
    )
    for path in sorted((PROJECT / "src/evalgate").glob(pattern))
    if path.stem not in EXEMPT
]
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


def mutants(path):
    tree = ast.parse(path.read_text())
    for (holder, key), node, line in list(slots(tree)):
        for variant in variants(node):
            holder[key] = variant
            code = compile(ast.fix_missing_locations(tree), str(path), "exec")
            holder[key] = node
            before, after = (ast.unparse(item).partition("\n")[0][:110] for item in (node, variant))
            last = getattr(node, "end_lineno", None) if isinstance(node, ast.expr) else None
            needs = trigger(node, variant)
            # The last operand is also the result, so its dropping can show whatever its truth.
            if isinstance(node, ast.BoolOp) and needs[0] == position(node.values[-1]):
                places = [needs, (needs[0], not needs[1])]
            else:
                places = [needs] if needs else range(line, (last or line + 1) + 1)
            yield places, f"{path.parent.name}/{path.name}:{line}: {before}  =>  {after}", code


def probed(path):
    """The module, with every condition reporting its value to `_probe`."""
    tree = ast.parse(path.read_text())

    def wrapped(node):
        arguments = [ast.Constant((str(path), position(node))), node]
        return ast.copy_location(ast.Call(ast.Name("_probe", ast.Load()), arguments, []), node)

    for node in [node for _, node, _ in slots(tree)]:
        if isinstance(node, ast.If | ast.IfExp):
            node.test = wrapped(node.test)
        elif isinstance(node, ast.comprehension):
            node.ifs = list(map(wrapped, node.ifs))
        elif isinstance(node, ast.BoolOp):
            node.values = list(map(wrapped, node.values))
    return compile(ast.fix_missing_locations(tree), str(path), "exec")


def patch(module_code):
    """Gives the live functions their mutated code."""

    def nested(code):
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield constant
                yield from nested(constant)

    new = {code.co_qualname: code for code in nested(module_code) if "<" not in code.co_qualname}
    for function in Mutation.functions[module_code.co_filename]:
        function.__code__ = new.get(function.__code__.co_qualname, function.__code__)


class Mutation:
    functions = defaultdict(list)  # noqa: RUF012

    def __init__(self, options):
        self.options = options
        self.reached = defaultdict(set)
        self.seconds = {}

    def note_coverage(self, items):
        names = {str(path) for path in FILES}
        for path in FILES:
            importlib.import_module(f"evalgate.{path.parent.name}.{path.stem}")
        for function in gc.get_objects():
            if isinstance(function, FunctionType):
                self.functions[function.__code__.co_filename].append(function)

        def probe(place, value):
            with contextlib.suppress(ValueError):  # an array has no truth
                self.reached[place[0], (place[1], bool(value))].add(index)
            return value

        def trace(frame, *_):
            if frame.f_code.co_filename in names:
                self.reached[frame.f_code.co_filename, frame.f_lineno].add(index)
                return trace
            return None

        builtins._probe = probe
        for path in FILES:
            patch(probed(path))
        for index, item in enumerate(items):
            started = time.monotonic()
            sys.settrace(trace)
            assert passes(item), item.nodeid
            sys.settrace(None)
            self.seconds[index] = time.monotonic() - started
        for path in FILES:
            patch(compile(path.read_text(), str(path), "exec"))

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

    def killer(self, code, items, order):
        """The first test that fails, -1 for a crash or a hang, or None."""
        reading, writing = os.pipe()
        if not (child := os.fork()):
            with tempfile.TemporaryDirectory() as scratch:
                items[0].config._tmp_path_factory._basetemp = Path(scratch)
                patch(code)
                signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
                failed, deadline = None, time.monotonic() + self.options.seconds
                for index in order:
                    signal.alarm(30)
                    if not passes(items[index]):
                        failed = index
                    if failed is not None or time.monotonic() > deadline:
                        break
            os.write(writing, str(failed).encode())
            os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            answer = pipe.read()
        os.waitpid(child, 0)
        return ast.literal_eval(answer or "-1")

    def mutate(self, path, items):
        """Prints the file's survivors, and returns how many mutants were killed and tried."""
        again = self.options.survivors_of and set(self.options.survivors_of.read_text().splitlines())
        kills, recent, rarity, total = Counter(), [], self.rarity(path), 0
        for places, name, code in mutants(path):
            if again and name not in again:
                continue
            tests = set().union(*(self.reached[str(path), place] for place in places))
            # Tests that killed this mutant's neighbours are the likeliest to kill it.
            order = sorted(
                tests, key=lambda index: (index not in recent[-3:], rarity[index][0], -kills[index], rarity[index])
            )
            found = self.killer(code, items, order)
            total += 1
            if found is None:
                print(name, flush=True)
            else:
                kills[found] += 1
                recent.append(found)
        print(f"# {path.parent.name}/{path.name}: {len(recent)} of {total}", flush=True)
        return len(recent), total

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        self.note_coverage(session.items)
        Mutation.running = self, session.items
        paths = [path for path in FILES if any(text in str(path) for text in self.options.only or [""])]
        with multiprocessing.get_context("fork").Pool() as pool:
            killed, total = map(sum, zip(*pool.imap_unordered(_mutate, paths), strict=True))
        print(f"{killed:,} of {total:,} mutants killed", flush=True)
        return True


def _mutate(path):
    mutation, items = Mutation.running
    return mutation.mutate(path, items)


def passes(item):
    # Naming a next test keeps the session's fixtures alive.
    return not any(report.failed for report in runtestprotocol(item, log=False, nextitem=item.session))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", help="Only files whose path holds this text.")
    parser.add_argument("--survivors-of", type=Path, help="Only the mutants that this earlier output lists.")
    parser.add_argument("--seconds", type=float, default=math.inf, help="Call a mutant a survivor after this long.")
    tests = [str(PROJECT / "tests" / name) for name in TESTS]
    # Tests that generate their input or start a process are slow, or would not see the patch.
    selection = [
        "-m",
        "not hypothesis",
        "-k",
        "not another_process and not two_hundred and not past_a_limit and not no_numpy",
    ]
    sys.exit(
        pytest.main([*tests, *selection, "-qs", "--tb=no", "-p", "no:cacheprovider"], [Mutation(parser.parse_args())])
    )
