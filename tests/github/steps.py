"""Runs the steps of action.yml as a runner would. The benchmark of a bare runner uses it too."""

import re
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import yaml

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


def evaluate(expression, context):
    """As much of the expression language as the action uses."""

    def term(text):
        if compared := re.fullmatch(r"(\S+) ([=!])= (\S+)", text):
            return (term(compared[1]) == term(compared[3])) == (compared[2] == "=")
        if text.startswith("'"):
            return text.strip("'")
        assert re.fullmatch(r"[\w.-]+", text), text
        value = context
        for key in text.split("."):
            value = (value or {}).get(key, "")
        return value

    if " && " in expression:
        return all(map(term, expression.split(" && ")))
    return next(filter(None, map(term, expression.split(" || "))), "")


def expand(text, context):
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: evaluate(found[1], context), text)


def read_outputs(path):
    return dict(line.split("=", 1) for line in Path(path).read_text().splitlines())


@dataclass
class ActionRun:
    status: int = 0
    out: str = ""
    err: str = ""
    outputs: dict = field(default_factory=dict)
    seconds: dict = field(default_factory=dict)

    @property
    def text(self):
        return self.out + self.err


def run_steps(workspace, temp, env, github, inputs, stand_ins):
    """A stand-in takes the place of the step with its id: it gets `with`, and gives the outputs, or None to fail."""
    context = {"github": github, "runner": {"temp": str(temp)}, "steps": {}}
    context["inputs"] = {name: expand(each["default"], context) for name, each in ACTION["inputs"].items()} | inputs
    env = env | {"RUNNER_TEMP": str(temp), "GITHUB_ACTION_PATH": str(PROJECT), "GITHUB_PATH": str(temp / "path")}
    run = ActionRun()
    for number, step in enumerate(ACTION["runs"]["steps"]):
        if run.status or not evaluate(step.get("if", "'always'"), context):
            continue
        name, started = step.get("id") or step["name"], time.perf_counter()
        if name in stand_ins:
            given = {key: expand(str(value), context) for key, value in step.get("with", {}).items()}
            outputs = stand_ins[name](given)
            run.status = int(outputs is None and not step.get("continue-on-error"))
        else:
            file = temp / f"outputs-{number}"
            file.touch()
            own = {key: expand(value, context) for key, value in step["env"].items()}
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=expand(step.get("working-directory", str(workspace)), context),
                env=env | own | {"GITHUB_OUTPUT": str(file)},
                capture_output=True,
                encoding="utf-8",
            )
            outputs = read_outputs(file)
            run.status, run.out, run.err = done.returncode, run.out + done.stdout, run.err + done.stderr
        context["steps"][name] = {"outputs": outputs}
        run.seconds[name] = time.perf_counter() - started
    run.outputs = {name: expand(each["value"], context) for name, each in ACTION["outputs"].items()}
    return run
