env: alfworld
model: none
refiner_model: recorded:alfworld-1
workbench: false  # these replies revise one another, and were each given to one request
split: [100, 30, 134]
seed: 1
max_refiner_calls: 8
