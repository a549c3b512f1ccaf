"""Where the time of one `check` goes. Run in a project, this prints one process's seconds by phase."""

import contextlib
import gc
import importlib
import io
import json
import os
import sys
import time
from collections import Counter
from functools import reduce

# Each function's time, less that of the others that it calls.
PHASES = {
    "Reading the YAML and fingerprinting the judge": ("evalgate.config.workspace", "load_config"),
    "Reading three tables through Git": ("evalgate.evidence.table_cache", "TableCache._read"),
    "Joining and checking the evidence": ("evalgate.records.evaluate", "build_cohort"),
    "Measuring every metric": ("evalgate.records.evaluate", "_measure"),
    "Displayed figures and changed cases": ("evalgate.pull_request.without_base", "comparison_report"),
}


def profile(scratch):
    import subprocess
    from statistics import median

    from timing import table
    from workload import Workload

    columns = []
    for count in (1_000, 100_000):
        folder = Workload(count).project(scratch / str(count))
        runs = [json.loads(subprocess.check_output([sys.executable, __file__], cwd=folder)) for _ in range(7)]
        columns.append({phase: median(run[phase] for run in runs) for phase in runs[0]})
    rows = [[phase, *(f"{column[phase] * 1000:.0f} ms" for column in columns)] for phase in columns[0]]
    table(["Phase", "1,000 cases", "100,000 cases"], rows)


def one_process():
    spent, nested = Counter(), [0.0]

    @contextlib.contextmanager
    def phase(name):
        started = time.perf_counter()
        nested.append(0.0)
        yield
        whole = time.perf_counter() - started
        spent[name] += whole - nested.pop()
        nested[-1] += whole

    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with phase("Importing Typer, and the pydantic that it parses with"), contextlib.suppress(SystemExit):
        importlib.import_module("typer").run(lambda shown="text": None)
    with phase("Importing GitPython"):
        importlib.import_module("git")
    with phase("Importing Jinja, rich, PyYAML, msgspec and xxhash"):
        list(map(importlib.import_module, ["jinja2", "rich.console", "yaml", "msgspec", "xxhash"]))
    with phase("Importing numpy"):
        importlib.import_module("numpy")
    with phase("Importing `scipy.special`"):
        importlib.import_module("scipy.special")
    with phase("Importing evalgate"):
        modules = ("cli", "api", "commands.check", "render.markdown", "render.text")
        modules += ("pull_request.check", "pull_request.load", "pull_request.without_base")
        cli, *_ = [importlib.import_module(f"evalgate.{name}") for name in modules]
    for name, (module, path) in PHASES.items():
        spent[name] = 0
        *parents, function = path.split(".")
        owner = reduce(getattr, parents, sys.modules[module])
        setattr(owner, function, phase(name)(getattr(owner, function)))
    with phase("Arguments, starting processes and Markdown"), contextlib.redirect_stdout(io.StringIO()):
        assert cli.run(["check", "--format", "markdown"]) == 0
    assert all(spent.values())
    print(json.dumps(spent))


if __name__ == "__main__":
    one_process()
