"""Random graphs of format 2, and each written out as plain nodes and edges. Nothing here uses the walker."""

import re
from itertools import count
from random import Random

TOOLS = ("ask_desk", "ask_depot", "ask_bank")
PARAMETERS = {"limit": 3, "rounds": 2}
TERMS = {
    "worked": ((), "not calls[-1].failed"),
    "gain": ((), "n if worked else 0"),
    "is_busy": ((), "'busy' in result"),
    "is_over": (("amount",), "amount % 7 > limit"),
}
_TESTS = ("is_over(x)", "not is_over(x + given)", "x % 2 == 0", "is_busy", "len(calls) % 3 == 1")
_OWN = re.compile(r"\b(x|given|turns)\b(?!=)")


def random_graph(seed):
    """Every routine has the facts `x`, `given` and `turns`, so one that leaked into another would show."""
    draw = Random(seed)
    names = [f"part{number}" for number in range(draw.randint(1, 3))]
    procedures = {
        name: {"inputs": ["given"], "outputs": ["gave"], **_routine(draw, names[number + 1 :], "given")}
        for number, name in enumerate(names)
    }
    main = _routine(draw, names, "1")
    main["nodes"][0]["set"] = {"given": "1", **main["nodes"][0]["set"]}
    terms = {name: {"of": of, "is": formula} for name, (of, formula) in TERMS.items()}
    return {"parameters": PARAMETERS, "terms": terms, "procedures": procedures, **main}


def _routine(draw, runnable, first):
    names = [f"n{number}" for number in range(draw.randint(1, 4))]
    nodes = [{"id": "Start", "type": "STATE", "set": {"x": first, "turns": "0"}}]
    edges = [{"source": "Start", "target": names[0]}]
    for number, name in enumerate(names):
        node, later = {"id": name, "set": {"turns": "turns + 1"}}, [*names[number + 1 :], "End"]
        if runnable and draw.random() < 0.45:
            node |= {"run": f"{draw.choice(runnable)}(given=x + {number})"}
            node["set"]["x"] = "x + gave"
        elif draw.random() < 0.8:
            node |= {"action": f"{draw.choice(TOOLS)}(x=x)", "auto": draw.random() < 0.5}
            node["set"]["x"] = "x + gain"
        else:
            node["type"] = "STATE"
        nodes.append(node)
        if draw.random() < 0.25:
            edges.append({"source": name, "target": draw.choice(names[: number + 1]), "when": "turns <= rounds"})
        if draw.random() < 0.6:
            edges.append({"source": name, "target": draw.choice(later), "when": draw.choice(_TESTS)})
        edges.append({"source": name, "target": later[0], "when": "ALWAYS"})
        if "type" not in node and draw.random() < 0.35:
            when = draw.choice(["ALWAYS", "'locked' in error"])
            edges.append({"source": name, "target": draw.choice(later), "when": when, "on_error": True})
    nodes.append({"id": "End", "type": "STATE", "set": {"gave": "x % 5"}})
    kinds = [{"when": "is_busy"}, {"when": "n == limit"}, {"on_error": True}, {"on_error": True, "when": "x > 1"}]
    handlers = draw.sample(kinds, draw.randint(0, 2))
    for handler in handlers:
        if runnable and draw.random() < 0.7:
            handler["run"] = f"{draw.choice(runnable)}(given=x)"
    return {"nodes": nodes, "edges": edges, "handlers": handlers}


def flattened(graph):
    nodes, edges, numbers = [], [], count()

    def spelt(text, copy):
        text = re.sub(
            r"is_over\(([^)]*)\)", lambda call: f"({TERMS['is_over'][1].replace('amount', f'({call[1]})')})", text
        )
        for name in ("gain", "worked", "is_busy"):
            text = re.sub(rf"\b{name}\b", f"({TERMS[name][1]})", text)
        text = re.sub(r"\b(limit|rounds)\b", lambda name: str(PARAMETERS[name[0]]), text)
        return _OWN.sub(rf"\g<0>_{copy}", text)

    def link(source, target, when="", on_error=False):
        edges.append({"source": source, "target": target, "when": when, "on_error": on_error})

    def enter(run, caller, then, handlers, failures):
        name, given = re.fullmatch(r"(\w+)\(given=(.*)\)", run).groups()
        copy = write(graph["procedures"][name], handlers, failures)
        nodes.append({"id": f"{copy}.in", "type": "STATE", "set": {f"given_{copy}": spelt(given, caller)}})
        link(f"{copy}.in", f"{copy}.Start")
        link(f"{copy}.End", then)
        return f"{copy}.in"

    def write(routine, outer_handlers, outer_failures):
        """`outer_failures` are the callers' error edges, as their conditions and targets."""
        copy = next(numbers)
        in_force = [(handler, copy) for handler in routine["handlers"]] + outer_handlers
        for node in routine["nodes"]:
            name, done = f"{copy}.{node['id']}", f"{copy}.{node['id']}"
            own = [edge for edge in routine["edges"] if edge["source"] == node["id"]]
            errors = [(spelt(e["when"], copy), f"{copy}.{e['target']}") for e in own if e.get("on_error")]
            handlers = [each for each in in_force if not (errors and each[0].get("on_error"))]
            failures = errors + outer_failures
            if "type" not in node:
                done = f"{name}.done"
            if "run" in node:
                nodes.append({"id": name, "type": "STATE"})
                link(name, enter(node["run"], copy, done, handlers, failures))
            elif "action" in node:
                nodes.append({"id": name, "action": spelt(node["action"], copy), "auto": node["auto"]})
                for handler, owner in handlers:
                    target = enter(handler["run"], owner, done, [], failures) if "run" in handler else done
                    link(name, target, spelt(handler.get("when", "ALWAYS"), owner), handler.get("on_error", False))
                link(name, done, "ALWAYS")
                for when, target in failures:
                    link(name, target, when, on_error=True)
            computed = {spelt(fact, copy): spelt(text, copy) for fact, text in node["set"].items()}
            nodes.append({"id": done, "type": "STATE", "set": computed})
            for edge in own:
                if not edge.get("on_error"):
                    link(done, f"{copy}.{edge['target']}", spelt(edge.get("when", ""), copy))
        return copy

    write(graph, [], [])
    link("0.End", "End")
    # Of two edges with one condition the first is meant, and advice would offer both.
    firsts = {}
    for edge in edges:
        firsts.setdefault((edge["source"], edge["when"], edge["on_error"]), edge)
    return {"start": "0.Start", "nodes": [*nodes, {"id": "End", "type": "STATE"}], "edges": list(firsts.values())}
