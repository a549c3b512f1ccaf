# One run for each candidate. Set the image, the connection and the paths for your cluster.
version: 1.1
kind: operation
name: score-candidates
pathRef: ./component.yaml
params:
  image: {value: "registry.example.com/evalgate:0.2.1"}
  evaluator: {value: exact_match@1}
  manifest: {value: /data/manifest.json}
  minimum_score: {value: 0.9}
matrix:
  kind: mapping
  concurrency: 2
  values:
    - {candidate_revision: agent-v12, predictions: /data/agent-v12.json}
    - {candidate_revision: agent-v13, predictions: /data/agent-v13.json}
runPatch:
  connections: [evaluation-data] # a volume that is mounted at /data
