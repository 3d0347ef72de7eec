# Ten rounds on episodes of up to 132 months, with survival curves.
# cash-runway is pgraph's own simulator: the code of the paper's EnterpriseArena is unpublished.
env: cash-runway
model: gemini/gemini-3.5-flash
methods: [react, memorybank, rap, expel, pgraph]
protocol: paper
split: [20, 20, 20]
rounds: 10
horizon: 132
variants:
  expert-fixed: {graph: expert, rounds: 0}
