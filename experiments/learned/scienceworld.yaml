env: scienceworld
model: none
refiner_model: recorded:scienceworld
