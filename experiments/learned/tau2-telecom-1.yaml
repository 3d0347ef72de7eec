env: tau2-telecom
model: none
refiner_model: recorded:tau2-telecom-1
seed: 1
max_steps: 21
max_refiner_calls: 8
