const STEPS_IN_A_PAGE = 25;

const scored = (score) =>
  score === null ? span("score", "left out") : span(`score ${score === 1 ? "full" : score ? "partial" : "none"}`, figure(score));
const episodeTitle = (row) => `${row.agent} · ${row.stage} · episode ${row.name}`;

/** An episode with its steps and, if a graph guided it, that graph in words. */
async function loaded(row) {
  const [pack, position] = row.detail;
  return { row, ...(await unpack(pack))[position], words: row.written && (await unpack(row.written)) };
}

/** One episode, beside another of its task or beside its path through the written procedure. */
class Pair {
  constructor(episode, beside, choice) {
    Object.assign(this, { episode, beside, length: Math.max(episode.steps.length, beside?.steps.length ?? 0) });
    this.choice = choice;
    this.arms = make("div", { className: "arms" });
    const about = [make("h3", { dir: "auto" }, episode.row.task), labelled("task", episode.input), labelled("known", episode.given)];
    const pager = this.length > STEPS_IN_A_PAGE && this.pager();
    const path = !beside && episode.words && this.path();
    const body = make("div", { className: path ? "with-path" : "" }, this.arms, path);
    $("#pair").replaceChildren(...[make("div", {}, about), pager, body].filter(Boolean));
    this.turnTo(0);
  }

  pager() {
    const button = (text, to) => make("button", { onclick: () => this.goTo(to()) }, text);
    const number = make("input", { type: "number", min: 1, max: this.length, placeholder: "Step", ariaLabel: "Go to a step" });
    number.onchange = () => this.goTo(number.value - 1);
    const search = make("input", { type: "search", placeholder: "Find the next step with…", ariaLabel: "Find a step" });
    search.onkeydown = ({ key }) => {
      const words = search.value.toLowerCase();
      if (key === "Enter") this.goToNext((step) => [step.node, ...step.lines.map(([, text]) => text)].join("\n").toLowerCase().includes(words));
    };
    this.status = make("span", { className: "note", role: "status" });
    const [earlier, later] = [-1, 1].map((sign) => () => this.first + sign * STEPS_IN_A_PAGE);
    const buttons = [button("First", () => 0), button("Earlier", earlier), button("Later", later), button("Last", () => this.length - 1)];
    return make("div", { className: "toolbar pager" }, this.status, buttons, number, search);
  }

  /** The written procedure, with how often the episode came by each step and rule. */
  path() {
    const pane = make("div", { className: "procedure" });
    const { steps, words } = this.episode;
    this.written = new Written(pane, words);
    const edges = tally(steps.flatMap((step) => step.trail).map(String));
    const nodes = tally(steps.filter((step) => step.followed !== false).map((step) => step.node));
    const passed = new Set([...edges.keys()].flatMap((number) => words.ends[number]));
    for (const line of this.written.lines) {
      const { edge, node } = line.dataset;
      const times = edge ? edges.get(edge) : nodes.get(node);
      if (!times && (edge || !passed.has(node))) continue;
      line.classList.add("on-path");
      if (times > 1) line.append(" ", span("badge", `${count(times)} times`));
      const touches = (number) => (edge ? number === Number(edge) : words.ends[number].includes(node));
      line.onclick = () => this.goToNext((step) => step.trail.some(touches) || (!edge && step.node === node));
    }
    const note = make("p", { className: "note" }, "Its path is marked. Choose a marked line to go to the next step that took it.");
    return make("div", { className: "path" }, make("div", { className: "heading" }, this.choice), note, pane);
  }

  turnTo(first) {
    this.first = first;
    const { episode, beside } = this;
    const permalink = make("a", { href: address(episode.row), title: "A link to this episode" }, "#");
    const heading = make("h3", {}, episodeTitle(episode.row), " ", permalink);
    this.arms.replaceChildren(...[this.column(heading, episode), beside && this.column(this.choice, beside)].filter(Boolean));
    const last = Math.min(this.length, first + STEPS_IN_A_PAGE);
    this.arms.style.setProperty("--rows", last - first + 2);
    if (this.status) this.status.textContent = `Steps ${count(first + 1)}-${count(last)} of ${count(this.length)}`;
  }

  goTo(wanted) {
    const position = Math.max(0, Math.min(this.length - 1, Math.trunc(wanted)));
    this.turnTo(position - (position % STEPS_IN_A_PAGE));
    this.point(position)?.scrollIntoView({ block: "center" });
  }

  goToNext(fits) {
    const { steps } = this.episode;
    const later = steps.findIndex((step, position) => position > (this.current ?? -1) && fits(step));
    const found = later < 0 ? steps.findIndex(fits) : later;
    if (found >= 0) this.goTo(found);
    else if (this.status) this.status.textContent = "No step has that.";
  }

  /** Marks a step, and the rules that led to it. */
  point(position) {
    this.current = position;
    const items = $$(".step", this.arms.firstChild);
    for (const [at, item] of items.entries()) item.classList.toggle("pointed", at === position - this.first);
    const step = this.episode.steps[position];
    if (step) this.written?.point(...step.trail.map((number) => this.written.ofEdge(number)), this.written.ofNode(step.node));
    return items[position - this.first];
  }

  /** Its children are rows of the pair's grid, so the same step of both episodes stands side by side. */
  column(heading, episode) {
    const { row } = episode;
    const about = ` ${row.status.replace("_", " ")}, ${count(row.steps)} steps, ${count(episode.tokens)} tokens`;
    const ending = [labelled("answer", episode.answer), labelled("cause", episode.cause, "error"), labelled("feedback", episode.feedback)];
    const items = episode.steps.slice(this.first, this.first + STEPS_IN_A_PAGE).map((step, at) => {
      const item = stepItem(step, this.first + at, episode.words);
      return Object.assign(item, { onclick: () => episode === this.episode && this.point(this.first + at) });
    });
    return make(
      "div",
      { className: "episode" },
      make("div", {}, make("div", { className: "heading" }, heading), make("p", {}, scored(row.score), span("note", about))),
      items,
      make("div", { className: "ending" }, ending),
    );
  }
}

function stepItem(step, position, words) {
  const ways = [...tally(step.trail.filter((number) => words.ways[number]))];
  const rules = ways.map(([number, times]) => words.ways[number] + (times > 1 ? ` (${count(times)} times)` : ""));
  const place = step.node && step.followed !== false && make("b", { className: "place" }, code(words?.places[step.node] ?? step.node), " ");
  const lines = [
    place,
    step.auto && span("badge automatic", "automatic"),
    labelled("by", rules.join("\n"), "ways"),
    ...step.lines.map(([label, text, kind]) => labelled(label, text, kind)),
    step.followed === false && span("badge reworded", code(`left the graph${step.node ? ` at ${step.node}` : ""}`)),
  ];
  return make("div", { className: "step" }, span("note", String(position + 1)), make("div", {}, lines));
}
