"""GitLab's code quality report, which lists the faults on a merge request."""

import hashlib
import json
import posixpath

from evalgate.hosts.annotations import Annotation
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.text import one_line

_SEVERITIES = {"error": "blocker", "warning": "minor", "notice": "info"}


def render_code_quality(annotations: list[Annotation], root: str) -> str:
    entries = []
    for annotation in annotations:
        # Every entry needs a file and a line.
        path = annotation.place.file or posixpath.normpath(posixpath.join(root, SETTINGS_FILE))
        description = " ".join(one_line(line) for line in annotation.lines if line)
        # GitLab shows one entry for each fingerprint.
        identity = json.dumps([annotation.title, path, annotation.place.line, description])
        entries.append(
            {
                "description": description,
                "check_name": one_line(annotation.title),
                "fingerprint": hashlib.sha256(identity.encode()).hexdigest(),
                "severity": _SEVERITIES[annotation.level],
                "location": {"path": path, "lines": {"begin": annotation.place.line or 1}},
            }
        )
    return json.dumps(entries, indent=2) + "\n"
