# One fixed graph, given whole or as its local two hops, raw or in a guide's words. `local-generated` is the paper's
# method, and `pgraph` is the default, which resolves `when` by code.
# The paper has no `local-raw`, and neither control.
envs: [multichallenge, gdpval, alfworld]
model: gemini/gemini-3.5-flash
judge_model: gemini/gemini-3.1-pro-preview
methods: [react, ablations, pgraph, guide-only, static]
graph: expert
rounds: 0
