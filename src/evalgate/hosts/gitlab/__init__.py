"""GitLab: pipelines, approvals, notes and the code quality report."""
