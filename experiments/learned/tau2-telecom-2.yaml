env: tau2-telecom
model: none
refiner_model: recorded:tau2-telecom-2
seed: 2
max_steps: 21
max_refiner_calls: 8
