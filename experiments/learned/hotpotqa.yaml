env: hotpotqa
model: embedded:HuggingFaceTB/SmolLM3-3B
refiner_model: recorded:hotpotqa
workbench: false  # these replies revise one another, and were each given to one request
split: [16, 6, 100]
batch: 8
rounds: 1
max_steps: 4
max_refiner_calls: 4
test: false
