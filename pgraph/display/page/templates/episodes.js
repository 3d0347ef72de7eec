const ROWS_IN_A_PAGE = 10;
const LONGEST_LISTED = 300;
const FILTERS = ["search", "run", "stage", "agent", "outcome"];
const REACT = "ReAct";
const PATH = "path";

const isScored = (row) => row?.score != null;
const lead = (row) => (isScored(row) && isScored(row.react) ? row.score - row.react.score : 0);
const OUTCOMES = {
  "full score": (row) => row.score === 1,
  "less than full": (row) => isScored(row) && row.score < 1,
  "better than ReAct": (row) => lead(row) > 0,
  "worse than ReAct": (row) => lead(row) < 0,
  "did not finish": (row) => isScored(row) && row.status !== "done",
  "left out": (row) => !isScored(row),
};

const option = (value, text = value) => make("option", { value }, text);
const address = (row) => `#${new URLSearchParams({ episode: row.name, key: row.key })}`;

/** Of its own seed and repeat if there is one. A deterministic ReAct is run under the first seed only. */
function reactBeside(row, plain) {
  const likeness = (other) => 2 * (other.seed === row.seed) + (other.repeat === row.repeat);
  return plain.reduce((best, other) => (likeness(other) > likeness(best) ? other : best), plain[0]);
}

/** The list of episodes, and its filters. */
class Episodes {
  constructor({ rows, inputs, edges }, remember) {
    Object.assign(this, { rows: rows.toReversed(), inputs, edges, remember, byTask: inputs.map(() => []), edge: null });
    const isOneRun = rows.every((row) => row.run === rows[0].run);
    for (const row of rows) row.name = isOneRun ? String(row.id) : `${row.run}/${row.id}`;
    for (const row of rows) this.byTask[row.input].push(row);
    for (const sameTask of this.byTask) {
      const plain = sameTask.filter((row) => row.agent === REACT);
      for (const row of sameTask) if (row.agent !== REACT) row.react = reactBeside(row, plain);
    }
    $("#list").classList.toggle("no-react", !rows.some((row) => row.react));
    for (const name of ["run", "stage", "agent"]) {
      $(`#${name}`).append(...[...new Set(rows.map((row) => row[name]))].map((value) => option(value)));
    }
    $("#outcome").append(...Object.keys(OUTCOMES).map((name) => option(name)));
    $("#filters").oninput = () => this.filter();
    $("#filters").onchange = remember;
    $("#edge").onclick = () => this.withEdge(null);
    $("#newer").onclick = () => this.list(this.first - ROWS_IN_A_PAGE);
    $("#older").onclick = () => this.list(this.first + ROWS_IN_A_PAGE);
  }

  /** What the page's address holds of it. */
  get state() {
    const filters = Object.fromEntries(FILTERS.map((name) => [name, $(`#${name}`).value]));
    const edge = this.edge && { [this.edge.how]: this.edge.key };
    return { ...filters, ...edge, episode: this.opened?.name, key: this.opened?.key, beside: this.beside };
  }

  restore(state) {
    for (const name of FILTERS) {
      const control = Object.assign($(`#${name}`), { value: state[name] ?? "" });
      if (!(control.selectedIndex < 0)) continue;
      control.selectedIndex = 0;
      missing(`${name} “${state[name]}”`);
    }
    const how = ["took", "ignored"].find((name) => name in state);
    this.edge = how && { how, key: state[how] };
    if (how && !Object.hasOwn(this.edges, state[how])) missing("such edge");
    if (!state.episode) return this.filter();
    const named = this.rows.find((row) => (state.key ? row.key === state.key : row.name === state.episode));
    if (!named) missing(state.key ? "such episode" : `episode ${state.episode}`);
    return this.filter(named ?? null, state.beside);
  }

  /** Lists the episodes that took or ignored an edge, or with null drops that filter. */
  withEdge(edge) {
    this.edge = edge;
    if (edge) for (const name of FILTERS) $(`#${name}`).value = "";
    this.filter();
    this.remember();
    $("#episodes").scrollIntoView();
  }

  /** Opens the first episode, unless another is given, or null for none. */
  filter(opened, beside) {
    const words = $("#search").value.toLowerCase();
    const tests = ["run", "stage", "agent"].flatMap((name) => {
      const { value } = $(`#${name}`);
      return value ? [(row) => row[name] === value] : [];
    });
    if ($("#outcome").value) tests.push(OUTCOMES[$("#outcome").value]);
    const { edge } = this;
    const [graph, number] = edge?.key.split("-") ?? [];
    if (edge) tests.push((row) => row.graph === graph && row[edge.how].includes(Number(number)));
    const chip = edge ? code(`${edge.how} ${this.edges[edge.key] ?? "an unknown edge"} ×`) : [];
    Object.assign($("#edge"), { hidden: !edge }).replaceChildren(...chip);
    if (words) {
      const inInput = this.inputs.map((input) => input.toLowerCase().includes(words));
      tests.push((row) => inInput[row.input] || `${row.task}\n${row.tools}`.toLowerCase().includes(words));
    }
    this.found = this.rows.filter((row) => tests.every((test) => test(row)));
    const at = Math.max(0, this.found.indexOf(opened));
    this.first = at - (at % ROWS_IN_A_PAGE);
    return this.open(opened === undefined ? this.found[0] : opened, beside);
  }

  list(first) {
    this.first = first;
    const { found } = this;
    const shown = found.slice(first, first + ROWS_IN_A_PAGE);
    const scores = found.filter(isScored).map((row) => row.score);
    const leftOut = found.length - scores.length;
    const score = figure(scores.length ? mean(scores) : null) + (leftOut ? ` without the ${count(leftOut)} left out` : "");
    $("#list tbody").replaceChildren(...shown.map((row) => this.listRow(row)));
    $("#count").textContent = found.length
      ? `${count(first + 1)}-${count(first + shown.length)} of ${count(found.length)} episodes, mean score ${score}`
      : "No episodes.";
    $("#newer").disabled = first === 0;
    $("#older").disabled = first + ROWS_IN_A_PAGE >= found.length;
  }

  listRow(row) {
    const onclick = async (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      await this.choose(row);
      $("#pair").scrollIntoView({ block: "nearest" });
    };
    return make(
      "tr",
      { onclick, className: row === this.opened ? "opened" : "" },
      cell("id", make("a", { href: address(row) }, String(row.id))),
      cell("task", make("b", {}, make("bdi", {}, row.task)), " ", make("bdi", {}, this.inputs[row.input].slice(0, LONGEST_LISTED))),
      cell("stage-name", row.stage),
      cell("agent", row.agent),
      cell("number steps-taken", String(row.steps)),
      cell("number", scored(row.score)),
      cell("number react", row.react ? scored(row.react.score) : "-"),
    );
  }

  choose(row, beside) {
    const opening = this.open(row, beside);
    this.remember();
    return opening;
  }

  /** `beside` is another episode's key, or PATH. */
  async open(row, beside) {
    Object.assign(this, { opened: row, beside });
    this.list(this.first);
    $("#pair").hidden = !row;
    if (!row) return;
    const others = this.byTask[row.input].filter((other) => other !== row);
    const usual = row.react ?? (row.written ? undefined : others.at(-1));
    const other = beside === PATH && row.written ? undefined : (others.find(({ key }) => key === beside) ?? usual);
    const [episode, besideIt] = await Promise.all([row, other].map((each) => each && loaded(each)));
    if (this.opened !== row) return;
    const choice = make(
      "select",
      { ariaLabel: "What stands beside it", onchange: () => this.choose(row, choice.value) },
      row.written && option(PATH, "Its path through the procedure"),
      others.map((each) => option(each.key, episodeTitle(each))),
    );
    choice.value = other?.key ?? PATH;
    new Pair(episode, besideIt, choice);
  }
}
