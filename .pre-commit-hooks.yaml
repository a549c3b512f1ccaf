- id: evalgate-validate
  name: evalgate validate
  description: Check evalgate.yaml, policies/ and comparisons/. It reads no evidence.
  entry: evalgate validate
  language: python
  pass_filenames: false
  # Deleting a policy or a judge's file breaks the YAML too, and pre-commit matches no pattern to a deletion.
  always_run: true
