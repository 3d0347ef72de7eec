# ../equal-budget.yaml at a size that 2 cores can run. Start ../serve_openvino.py first.
env: hotpotqa
model: {name: openai/smollm3, api_base: "http://127.0.0.1:8080/v1", tool_format: json, terse: true, max_tokens: 96, timeout: 3600}
guide_model: {name: openai/smollm3, api_base: "http://127.0.0.1:8080/v1", max_tokens: 2048, timeout: 3600}
concurrency: 32
max_steps: 4
split: [48, 8, 30]
split_seed: 0
seeds: [0, 1]
batch: 8
rounds: 10
refiner_tokens: 60000
methods: [react, gepa]
refiner_model: recorded:equal-budget/gepa
workbench: false  # these replies revise one another, and were each given to one request
training_tokens: 300000
variants:
  default: {training_tokens: 100000, refiner_model: "recorded:equal-budget/default"}
  advice-only: {training_tokens: 100000, refiner_model: "recorded:equal-budget/advice-only", advice_only: true}
  paper: {training_tokens: 100000, refiner_model: "recorded:equal-budget/paper", protocol: paper}
