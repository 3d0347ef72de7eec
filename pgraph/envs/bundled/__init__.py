"""Each module or package here is an environment: `environment(wanted: Wanted) -> Environment`.

Its name, with hyphens for underscores, is the one that users type, and the first line of its docstring describes it.
`pgraph envs` imports them all, so they import heavy or optional libraries inside functions. A module may also define:

- `missing() -> str | None`: what is lacking, and the exact command that mends it. It downloads nothing and imports
  nothing heavy. It is only shown: `environment` must still refuse, or download, by itself.
- `set_up() -> None`: downloads or installs what it can. `pgraph envs --setup NAME` runs it, perhaps more than once.
- `VARIANTS`: words that may follow its name after a hyphen. The one that was typed is `wanted.variant`.
- `rules(wanted) -> str`: the rules that an agent is left to find, in words. Only `pgraph envs --rules NAME` reads them.

Its expert graph is `<module>.yaml` beside it, or `expert.yaml` in its package. A language model wrote these graphs
from the benchmarks' descriptions, and the first line of each says so. A variant's graphs are named as in
`learned-terrain.yaml`.
"""
