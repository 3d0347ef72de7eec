# Goes on from the graph of hotpotqa.yaml. Start ../serve_openvino.py first.
env: hotpotqa
model: {name: openai/smollm3, api_base: "http://127.0.0.1:8080/v1", tool_format: json, terse: true, max_tokens: 96, timeout: 3600}
refiner_model: recorded:hotpotqa-continued
workbench: false  # these replies revise one another, and were each given to one request
concurrency: 16
graph: hotpotqa/graph.yaml
split: [120, 30, 100]
batch: 30
rounds: 2
max_refiner_calls: 5
