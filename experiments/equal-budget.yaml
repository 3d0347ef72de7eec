# The default, advice alone, the paper's protocol and GEPA on HotpotQA, with one proposer and one training budget.
# score-all-tokens.png plots their test scores against all tokens.
#   pgraph bench experiments/equal-budget.yaml --model SOLVER --refiner-model PROPOSER --estimate
env: hotpotqa
split: [100, 20, 100]
split_seed: 0
seeds: [0, 1]
batch: 10
rounds: 10
training_tokens: 500000
refiner_tokens: 60000
methods: [react, gepa, pgraph]
variants:
  advice-only: {advice_only: true}
  paper: {protocol: paper}
