env: alfworld
model: none
refiner_model: recorded:alfworld
split: [100, 30, 134]
