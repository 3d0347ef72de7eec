const EDGE_TEXTS = ["when", "condition", "guidance", "pitfalls"];
const PIXELS_IN_A_POINT = 4 / 3;
const [TINY, READABLE, LARGEST] = [0.7, 1, 4];
const MARGIN = 20;

const edgeName = (edge) => `${edge.source} → ${edge.target}`;
const isChanged = (part) => part.change !== "kept" || part.preconditions?.some(isChanged);
const marked = (part) => part.change !== "kept" && span(`badge ${part.change}`, part.change);
const judged = (edge) => edge.verdict && span(`badge ${edge.verdict.replace(" ", "-")}`, edge.verdict);

const EXPRESSIONS = ["when", "action", "run", "postcondition", "set"];
const assignments = (set) => Object.entries(set).map(([name, text]) => `${name} = ${text.question ?? text}`).join("\n");

/** A part's fields, each after what it replaces. */
function fields(part, names) {
  return names.flatMap((name) => {
    const [was, now] = [part.was ?? part, part].map((each) => (["set", "ask"].includes(name) ? assignments(each[name]) : String(each[name])));
    const kind = EXPRESSIONS.includes(name) ? "code" : "";
    return [was !== now && labelled(name, was, `was ${kind}`), labelled(name, now, kind)];
  });
}

const ifChanged = (part, ...names) => names.filter((name) => part.was && part.was[name] !== part[name]);

function edgeTexts(edge) {
  const texts = fields(edge, [...EDGE_TEXTS, ...ifChanged(edge, "relation", "on_error")]);
  const isWorded = edge.when && edge.case;
  return [isWorded && make("p", {}, edge.case), edge.on_error && !isWorded && labelled("only", "if the call fails"), ...texts];
}

/** One run's slider, drawing, written procedure and table of edges. */
class Viewer {
  constructor(root, showEpisodes, remember) {
    Object.assign(this, { root, showEpisodes, canvas: $(".canvas", root), slider: $("[type=range]", root), zoom: null });
    this.slider.oninput = () => this.show();
    this.slider.onchange = remember;
    $(".edge-search", root).oninput = () => this.listEdges();
    for (const button of $$("[data-zoom]", root)) button.onclick = () => this.zoomBy(Number(button.dataset.zoom));
    let dragged = 0;
    this.canvas.onpointerdown = () => (dragged = 0);
    this.canvas.onpointermove = (event) => {
      if (!event.buttons || event.pointerType !== "mouse") return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.canvas.scrollBy(-event.movementX, -event.movementY);
    };
    this.canvas.onclick = (event) => {
      if (dragged >= 5) return;
      const id = event.target.closest(".node, .edge")?.id;
      this.choose(id);
      const procedure = id && this.part(id).procedure;
      if (procedure) this.open(procedure);
    };
    $(".procedure", root).onclick = (event) => !event.target.closest("button") && this.chooseLine(event.target.closest(".told"));
    $(".routines", root).onchange = (event) => this.open(event.target.value);
    $(".back", root).onclick = () => this.draw(this.callers.pop() ?? "");
    addEventListener("resize", () => this.resize());
  }

  async show() {
    const position = this.slider.value;
    const panels = $$(".frame", this.root);
    const frame = await unpack(panels[position].dataset.pack);
    const written = await unpack(frame.written);
    if (position !== this.slider.value) return;
    Object.assign(this, { frame, callers: [], written: new Written($(".procedure", this.root), written) });
    for (const panel of panels) panel.hidden = panel !== panels[position];
    this.slider.ariaValueText = $("h3", panels[position]).textContent;
    $(".counted", this.root).textContent = frame.counted;
    const names = frame.routines.map(({ name }) => make("option", { value: name }, name || "the main graph"));
    Object.assign($(".routines", this.root), { hidden: names.length < 2 }).replaceChildren(...names);
    this.annotate();
    const change = this.firstChange;
    this.draw(change ? this.routineOf(change) : "");
    this.choose();
    if (change && this.svg) this.centre(change);
  }

  /** Puts beside each rule how many episodes took it, and marks what the round changed. */
  annotate() {
    const [nodes, edges] = [["nodes", "id"], ["edges", "number"]].map(
      ([parts, key]) => new Map(this.frame[parts].filter((part) => part.change !== "removed").map((part) => [String(part[key]), part])),
    );
    for (const line of this.written.lines) {
      const [edge, node] = [edges.get(line.dataset.edge), nodes.get(line.dataset.node)];
      const changed = [edge, node].find((part) => part && part.change !== "kept");
      if (changed) line.prepend(marked(changed), " ");
      if (!edge) continue;
      const use = edge.taken ? [this.episodes(edge, "took"), ` took it, score ${figure(edge.score)}`] : "none took it";
      line.append(" ", span("note evidence", use));
    }
  }

  /** Shows the main graph, or one procedure. */
  draw(routine) {
    const { svg, start } = this.frame.routines.find(({ name }) => name === routine);
    if (routine !== this.routine) this.zoom = null;
    Object.assign(this, { routine, svg: svg && new DOMParser().parseFromString(svg, "image/svg+xml").documentElement });
    this.canvas.replaceChildren(this.svg || make("p", { className: "note" }, this.canvas.dataset.tooLarge));
    $(".routines", this.root).value = routine;
    $(".back", this.root).hidden = !routine;
    for (const title of $$("title", this.canvas)) {
      const part = this.part(title.parentNode.id);
      title.textContent = part?.procedure ? `Open ${part.procedure}` : part ? (part.id ?? `${edgeName(part)}\n${part.case}`.trim()) : "";
    }
    for (const line of $$(".edge > path", this.canvas)) {
      const target = line.cloneNode(); // a line is too thin to hit
      target.classList.add("target");
      line.after(target);
    }
    this.resize();
    if (this.svg) this.centre(`n${this.frame.nodes.findIndex((node) => node.id === start)}`);
    this.written.point(routine ? this.written.ofRoutine(routine) : this.written.pane.firstElementChild);
  }

  open(routine) {
    this.callers.push(this.routine);
    this.draw(routine);
  }

  routineOf(id) {
    const part = this.part(id);
    return (part.source ? this.frame.nodes.find((node) => node.id === part.source) : part).routine;
  }

  lineOf(id) {
    const part = this.part(id);
    if (part.change === "removed") return undefined;
    return part.source ? (this.written.ofEdge(part.number) ?? this.written.ofNode(part.source)) : this.written.ofNode(part.id);
  }

  chooseLine(line) {
    if (!line) return;
    const { edge, node } = line.dataset;
    const at = edge
      ? this.frame.edges.findIndex((each) => each.change !== "removed" && each.number === Number(edge))
      : this.frame.nodes.findIndex((each) => each.id === node);
    this.choose(`${edge ? "e" : "n"}${at}`);
  }

  get firstChange() {
    const [node, edge] = [this.frame.nodes, this.frame.edges].map((parts) => parts.findIndex(isChanged));
    if (node >= 0) return `n${node}`;
    return edge >= 0 ? `e${edge}` : null;
  }

  part(id) {
    return { n: this.frame.nodes, e: this.frame.edges }[id[0]]?.[id.slice(1)];
  }

  /** The scale that shows the whole graph, and the one to begin with: a large graph scrolls before it gets tiny. */
  get scales() {
    const { width, height } = this.svg.viewBox.baseVal;
    const across = (this.canvas.offsetWidth - MARGIN) / width;
    const whole = Math.min(PIXELS_IN_A_POINT, across, (this.canvas.offsetHeight - MARGIN) / height);
    return { whole, first: [whole, Math.min(across, READABLE)].find((scale) => scale > TINY) ?? READABLE };
  }

  get scale() {
    return this.zoom ?? this.scales.first;
  }

  resize() {
    if (!this.svg || !this.canvas.offsetWidth) return;
    const { width, height } = this.svg.viewBox.baseVal;
    const { scale } = this;
    Object.assign(this.svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  }

  /** About the middle of the view. A factor of 0 fits the whole graph. */
  zoomBy(factor) {
    if (!this.svg) return;
    const { canvas } = this;
    const x = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
    const y = (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight;
    this.zoom = Math.max(this.scales.whole, Math.min(LARGEST, this.scale * factor));
    this.resize();
    canvas.scrollTo(x * canvas.scrollWidth - canvas.clientWidth / 2, y * canvas.scrollHeight - canvas.clientHeight / 2);
  }

  /** Brings out a node with its edges, or one edge, or with no id nothing. */
  choose(id) {
    const part = id && this.part(id);
    const isNode = id?.startsWith("n");
    if (part && this.routineOf(id) !== this.routine) this.draw(this.routineOf(id));
    this.written.point(part && this.lineOf(id));
    this.chosen = part && this.frame.edges.filter((e) => (isNode ? [e.source, e.target].includes(part.id) : e === part));
    const ends = new Set(this.chosen?.flatMap((edge) => [edge.source, edge.target]));
    for (const drawn of $$(".node, .edge", this.canvas)) {
      const each = this.part(drawn.id);
      drawn.classList.toggle("faint", !!part && each !== part && !this.chosen.includes(each) && !ends.has(each.id));
    }
    const described = !part ? [] : isNode ? this.describeNode(part) : this.describeEdge(part);
    const clear = part && link("Show all edges", "", () => this.choose());
    $(".chosen", this.root).replaceChildren(...[...described, clear].filter(Boolean));
    this.listEdges();
    if (!part || !this.svg) return;
    if (this.scale < READABLE) this.zoomBy(READABLE / this.scale);
    this.centre(id);
  }

  centre(id) {
    const whole = $(`#${id}`, this.canvas);
    const { width, height } = whole.getBoundingClientRect();
    const fits = width < this.canvas.clientWidth && height < this.canvas.clientHeight;
    const drawn = fits ? whole : ($("polygon", whole) ?? whole); // of a long edge, its arrowhead
    const [part, view] = [drawn, this.canvas].map((each) => each.getBoundingClientRect());
    this.canvas.scrollBy(part.x - view.x + (part.width - view.width) / 2, part.y - view.y + (part.height - view.height) / 2);
  }

  describeNode(node) {
    const rules = node.preconditions.flatMap((rule) => [
      make("h3", {}, "Precondition ", marked(rule)),
      ...fields(rule, ["when", "reason"]),
    ]);
    return [
      make("h3", {}, code(node.id), " ", marked(node), " ", node.auto && span("badge automatic", "automatic")),
      ...fields(node, ["type", "description", "ask", "action", "run", "set", "postcondition", ...ifChanged(node, "auto", "terminal")]),
      ...rules,
      make("p", { className: "note" }, "Its edges are listed below, in the order in which they are tried."),
    ];
  }

  describeEdge(edge) {
    const [taken, ignored] = ["took", "ignored"].map((how) => this.episodes(edge, how));
    const use = [`Episodes: offered ${count(edge.offered)}, taken `, taken, ", ignored ", ignored, `, score ${figure(edge.score)}`];
    const heading = make("h3", {}, code(edgeName(edge)), " ", marked(edge), judged(edge));
    return [heading, ...edgeTexts(edge), labelled("without it", edge.without), make("p", {}, use)];
  }

  /** How many episodes took or ignored an edge, as a link to them. */
  episodes(edge, how) {
    const number = how === "took" ? edge.taken : edge.ignored;
    const show = () => this.showEpisodes({ how, key: edge.key });
    return number ? link(count(number), `Show the episodes that ${how} it`, show) : "0";
  }

  listEdges() {
    const wanted = $(".edge-search", this.root).value.toLowerCase();
    const matches = (edge) => [edgeName(edge), edge.case, ...EDGE_TEXTS.map((name) => edge[name])].join("\n").toLowerCase().includes(wanted);
    const edges = (this.chosen || this.frame.edges).filter(matches);
    const changed = new Set(edges.filter(isChanged).map((edge) => edge.source));
    edges.sort((a, b) => changed.has(b.source) - changed.has(a.source));
    $(".edges tbody", this.root).replaceChildren(...edges.map((edge) => this.edgeRow(edge)));
  }

  edgeRow(edge) {
    const number = (label, value) => Object.assign(cell("number", value), { title: label });
    const onclick = () => {
      this.choose(`e${this.frame.edges.indexOf(edge)}`);
      $(".canvas", this.root).scrollIntoView({ block: "center" });
    };
    return make(
      "tr",
      {},
      cell("rank", edge.rank && `(${edge.rank})`),
      cell("name", make("button", { title: "Find it in the graph", onclick }, code(edgeName(edge))), " ", marked(edge), judged(edge)),
      cell("prose", edgeTexts(edge)),
      number("offered", count(edge.offered)),
      number("taken", this.episodes(edge, "took")),
      number("ignored", this.episodes(edge, "ignored")),
      number("score", figure(edge.score)),
    );
  }
}
