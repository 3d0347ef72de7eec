env: tau2-telecom
model: none
refiner_model: recorded:tau2-telecom
max_steps: 21
