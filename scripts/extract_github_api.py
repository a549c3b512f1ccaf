"""Writes tests/github/api.json: the part of GitHub's published API description that the tests use.

npm pack @octokit/openapi
python scripts/extract_github_api.py octokit-openapi-*.tgz
"""

import json
import sys
import tarfile
from pathlib import Path

OPERATIONS = {
    "users/get-authenticated",
    "pulls/get",
    "pulls/list-reviews",
    "repos/get-collaborator-permission-level",
    "issues/list-events",
    "issues/list-comments",
    "issues/create-comment",
    "issues/update-comment",
    "issues/delete-comment",
    "actions/list-workflow-runs",
    "actions/re-run-workflow-failed-jobs",
}
EVENTS = {
    "pull_request": "webhook-pull-request-synchronize",
    "pull_request_review": "webhook-pull-request-review-submitted",
    "merge_group": "webhook-merge-group-checks-requested",
    "push": "webhook-push",
    "workflow_run": "webhook-workflow-run-completed",
}
# A reply keeps its required properties and these. An event keeps only the second set.
OPTIONAL = {"body", "submitted_at", "message", "documentation_url"}
EVENT_FIELDS = {
    *("pull_request", "number", "head", "base", "sha", "ref", "repo", "user", "login", "before", "after"),
    *("merge_group", "base_sha", "head_sha", "workflow_run", "repository", "full_name", "default_branch"),
    *("merged_at",),
}
KEYWORDS = {"type", "nullable", "enum", "required"}


class Extract:
    def __init__(self, description):
        self.description, self.schemas = description, {}

    def follow(self, node):
        while "$ref" in node:
            _, _, section, name = node["$ref"].split("/")
            node = self.description["components"][section][name]
        return node

    def schema(self, node, only=None):
        if "$ref" in node and only is None:
            name = node["$ref"].rpartition("/")[2]
            if name not in self.schemas:
                self.schemas[name] = self.schema(self.follow(node))
            return {"$ref": f"#/schemas/{name}"}
        node = self.follow(node)
        kept = {key: node[key] for key in sorted(KEYWORDS & set(node))}
        if "properties" in node:
            names = only or {*node.get("required", ()), *OPTIONAL}
            kept["properties"] = {
                name: self.schema(part, only) for name, part in node["properties"].items() if name in names
            }
            kept["required"] = [name for name in node.get("required", ()) if name in kept["properties"]]
        if "items" in node:
            kept["items"] = self.schema(node["items"], only)
        for key in sorted({"oneOf", "anyOf", "allOf"} & set(node)):
            kept[key] = [self.schema(part, only) for part in node[key]]
        return kept

    def content(self, node):
        content = self.follow(node).get("content", {}).get("application/json")
        return content and self.schema(content["schema"])

    def operation(self, method, path, node):
        return {
            "method": method.upper(),
            "path": path,
            "parameters": {
                parameter["name"]: self.schema(parameter["schema"])
                for parameter in map(self.follow, node.get("parameters", ()))
            },
            "body": self.content(node.get("requestBody", {})),
            "responses": {status: self.content(reply) for status, reply in node["responses"].items()},
        }


def main(package):
    with tarfile.open(package) as archive:
        description = json.load(archive.extractfile("package/generated/api.github.com.json"))
        licence = archive.extractfile("package/LICENSE").read().decode()
    extract = Extract(description)
    sections = {
        "operations": {
            node["operationId"]: extract.operation(method, path, node)
            for path, methods in description["paths"].items()
            for method, node in methods.items()
            if node["operationId"] in OPERATIONS
        },
        "events": {
            event: extract.schema(description["components"]["schemas"][name], EVENT_FIELDS)
            for event, name in EVENTS.items()
        },
        "schemas": extract.schemas,
    }
    credit = (
        f"An extract of GitHub's REST API description (github/rest-api-description, MIT), as published in "
        f"@octokit/openapi {description['info']['version']}. Written by scripts/extract_github_api.py, which "
        "drops the prose and most optional properties."
    )
    parts = [f'"credit": {json.dumps(credit)}', f'"licence": {json.dumps(licence)}']
    for section, entries in sections.items():
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
        parts.append(f'"{section}": {{\n{lines}\n}}')
    (Path(__file__).parent.parent / "tests/github/api.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1])
