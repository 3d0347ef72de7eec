env: tau2-telecom
model: none
refiner_model: recorded:tau2-telecom-0
seed: 0
max_steps: 21
max_refiner_calls: 8
