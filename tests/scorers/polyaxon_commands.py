"""Prints each run's container as Polyaxon's own package compiles it. Run it where that is installed.

python polyaxon_commands.py OPERATION OUTPUTS_FOLDER [NAME=VALUE ...]
"""

import json
import sys

from polyaxon._polyaxonfile import CompiledOperationSpecification, OperationSpecification, check_polyaxonfile
from polyaxon._polyaxonfile.manager.workflows import get_ops_from_suggestions

file, outputs, *params = sys.argv[1:]
operation = check_polyaxonfile(polyaxonfile=file, params=params, is_cli=False)
pipeline = OperationSpecification.compile_operation(operation)
pipeline.apply_params(operation.params)
runs = []
for index, child in enumerate(get_ops_from_suggestions(operation.to_json(), pipeline, pipeline.matrix.values)):
    run = OperationSpecification.compile_operation(child)
    run.apply_params(child.params)
    contexts = {"globals": {"run_outputs_path": f"{outputs}/{index}"}}
    run = CompiledOperationSpecification.apply_operation_contexts(run)
    run = CompiledOperationSpecification.apply_runtime_contexts(run, contexts=contexts)
    container = run.run.container
    runs.append(
        {
            "image": container.image,
            "command": [*container.command, *container.args],
            "connections": run.run.connections,
            "is_cached": not run.cache.disable,
        }
    )
print(json.dumps(runs))
