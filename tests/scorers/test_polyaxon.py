import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import jinja2
import pytest
import yaml
from support import PROJECT, Repo, evalgate

FOLDER = PROJECT / "integrations/polyaxon"


def rendered(outputs, **params):
    """Each run's command line, by Jinja alone."""
    component, operation = (
        yaml.safe_load((FOLDER / f"{kind}.yaml").read_text()) for kind in ("component", "operation")
    )
    values = {item["name"]: item["value"] for item in component["inputs"] if "value" in item}
    values |= {name: param["value"] for name, param in operation["params"].items()} | params
    container = component["run"]["container"]
    templates = [jinja2.Template(word, undefined=jinja2.StrictUndefined) for word in container["args"]]
    return [
        container["command"]
        + [word.render(values | run, globals={"run_outputs_path": f"{outputs}/{index}"}) for word in templates]
        for index, run in enumerate(operation["matrix"]["values"])
    ]


@pytest.mark.parametrize(("exits_zero", "statuses"), [(False, [0, 1]), (True, [0, 0])])
def test_the_components_command_line_scores_each_candidate(tmp_path, exits_zero, statuses):
    volume = Repo(tmp_path / "data")
    volume.write("manifest.json", {"dataset_revision": "d1", "cases": [{"id": "a", "expected": "billing"}]})
    for name, answer in (("agent-v12", "Billing"), ("agent-v13", "shipping")):
        volume.write(f"{name}.json", {"candidate_revision": name, "records": [{"id": "a", "actual": answer}]})
    commands = rendered(tmp_path / "outputs", exit_zero_on_rejection=exits_zero)
    assert {program for program, *_ in commands} == {"evalgate"}
    mounted = [[word.replace("=/data/", f"={volume.path}/") for word in words] for _, *words in commands]
    assert [evalgate(*words, cwd=tmp_path).status for words in mounted] == statuses
    for index, is_accepted in enumerate([True, False]):
        outputs = tmp_path / "outputs" / str(index)
        assert json.loads((outputs / "summary.json").read_text())["accepted"] is is_accepted
        assert sorted(path.name for path in outputs.iterdir()) == ["results.csv", "summary.json", "summary.md"]


@pytest.mark.parametrize("params", [{}, {"exit_zero_on_rejection": True}])
def test_polyaxons_own_package_compiles_the_files_to_that_command_line(tmp_path, params):
    python = os.environ.get("EVALGATE_POLYAXON_PYTHON") or (importlib.util.find_spec("polyaxon") and sys.executable)
    if not python:
        pytest.skip("needs the polyaxon package, or EVALGATE_POLYAXON_PYTHON naming a Python that has it")
    script = Path(__file__).with_name("polyaxon_commands.py")
    overrides = [f"{name}={json.dumps(value)}" for name, value in params.items()]
    done = subprocess.run(
        [python, script, FOLDER / "operation.yaml", "/outputs", *overrides],
        cwd=tmp_path,
        env=os.environ | {"POLYAXON_IS_OFFLINE": "true", "POLYAXON_NO_API": "true", "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    runs = json.loads(done.stdout.splitlines()[-1])
    assert [run["command"] for run in runs] == rendered("/outputs", **params)
    assert [(run["connections"], run["is_cached"]) for run in runs] == [(["evaluation-data"], False)] * 2
