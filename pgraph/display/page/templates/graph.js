const EDGE_TEXTS = ["when", "condition", "guidance", "pitfalls"];
const PIXELS_IN_A_POINT = 4 / 3;
const [TINY, READABLE, LARGEST] = [0.75, 1, 4];
const MARGIN = 20;

const edgeName = (edge) => `${edge.source} → ${edge.target}`;
const marked = (part) => part.change !== "kept" && span(`badge ${part.change}`, part.change);
const judged = (edge) => edge.verdict && span(`badge ${edge.verdict.replace(" ", "-")}`, edge.verdict);

const EXPRESSIONS = ["when", "action", "postcondition", "set"];
const assignments = (set) => Object.entries(set).map(([name, text]) => `${name} = ${text}`).join("\n");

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
  return [edge.on_error && labelled("only", "if the tool fails"), ...texts];
}

/** One run's slider, drawing and table of edges. */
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
    this.canvas.onclick = (event) => dragged < 5 && this.choose(event.target.closest(".node, .edge")?.id);
    addEventListener("resize", () => this.resize());
  }

  async show() {
    const position = this.slider.value;
    const panels = $$(".frame", this.root);
    const frame = await unpack(panels[position].dataset.pack);
    if (position !== this.slider.value) return;
    this.frame = frame;
    for (const panel of panels) panel.hidden = panel !== panels[position];
    this.slider.ariaValueText = $("h3", panels[position]).textContent;
    $(".counted", this.root).textContent = frame.counted;
    this.svg = frame.svg && new DOMParser().parseFromString(frame.svg, "image/svg+xml").documentElement;
    this.canvas.replaceChildren(this.svg || make("p", { className: "note" }, this.canvas.dataset.tooLarge));
    for (const title of $$("title", this.canvas)) {
      const part = this.part(title.parentNode.id);
      title.textContent = part ? (part.id ?? edgeName(part)) : "";
    }
    for (const line of $$(".edge > path", this.canvas)) {
      const target = line.cloneNode(); // a line is too thin to hit
      target.classList.add("target");
      line.after(target);
    }
    this.resize();
    this.choose();
    if (this.svg) this.centre(this.firstChange ?? `n${frame.nodes.findIndex((node) => node.id === frame.start)}`);
  }

  get firstChange() {
    const isChanged = (part) => part.change !== "kept" || part.preconditions?.some(isChanged);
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
    return { whole, first: whole > TINY ? whole : READABLE };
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
      ...fields(node, ["type", "description", "ask", "action", "set", "postcondition", ...ifChanged(node, "auto", "terminal")]),
      ...rules,
      make("p", { className: "note" }, "Its edges are listed below."),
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
    const show = () => this.showEpisodes({ how, key: edge.key, name: edgeName(edge) });
    return number ? link(count(number), `Show the episodes that ${how} it`, show) : "0";
  }

  listEdges() {
    const wanted = $(".edge-search", this.root).value.toLowerCase();
    const matches = (edge) => [edgeName(edge), ...EDGE_TEXTS.map((name) => edge[name])].join("\n").toLowerCase().includes(wanted);
    const edges = (this.chosen || this.frame.edges).filter(matches);
    edges.sort((a, b) => (a.change === "kept") - (b.change === "kept") || b.taken - a.taken);
    $(".edges tbody", this.root).replaceChildren(...edges.map((edge) => this.edgeRow(edge)));
  }

  edgeRow(edge) {
    const number = (label, value) => Object.assign(cell("number", value), { title: label });
    const onclick = () => {
      this.choose(`e${this.frame.edges.indexOf(edge)}`);
      this.root.scrollIntoView();
    };
    return make(
      "tr",
      {},
      cell("name", make("button", { title: "Find it in the graph", onclick }, code(edgeName(edge))), " ", marked(edge), judged(edge)),
      cell("prose", edgeTexts(edge)),
      number("offered", count(edge.offered)),
      number("taken", this.episodes(edge, "took")),
      number("ignored", this.episodes(edge, "ignored")),
      number("score", figure(edge.score)),
    );
  }
}
