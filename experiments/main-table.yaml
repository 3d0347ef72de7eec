# The main table of "Procedural graphs" (arXiv 2609.09153), with three of its four models. paper.md has the
# differences. The rounds make one pass over each environment's training tasks.
#   pgraph bench experiments/main-table.yaml --estimate
envs:
  hotpotqa-judged: {rounds: 10, batch: 100}
  multichallenge: {rounds: 5, batch: 20}
  gdpval: {rounds: 5, batch: 20}
  alfworld: {rounds: 12, batch: 20}
  tau-bench: {rounds: 25, batch: 20}
  bfcl: {rounds: 4, batch: 20}
# The first model judges for all three, and the paper's judge is Gemini 3.1 Pro.
models: [gemini/gemini-3.1-pro-preview, anthropic/claude-sonnet-4-6, gemini/gemini-3.5-flash]
methods: all
protocol: paper
