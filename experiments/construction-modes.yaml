# The paper's five ways to build a graph, against ReAct. Only the evolved ones are gated.
envs:
  hotpotqa: {rounds: 10, batch: 100}
  multichallenge: {rounds: 5, batch: 20, judge_model: gemini/gemini-3.1-pro-preview}
model: gemini/gemini-3.5-flash
methods: [react]
protocol: paper
variants:
  expert-fixed: {graph: expert, rounds: 0}
  expert-once: {graph: expert, once: true}
  expert-evolved: {graph: expert}
  scratch-once: {once: true}
  scratch-evolved:
