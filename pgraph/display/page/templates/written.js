/** A graph's written procedure, in a pane that scrolls. */
class Written {
  constructor(pane, { html }) {
    this.pane = pane;
    pane.innerHTML = html; // all text in it was escaped when the page was written
    this.lines = $$(".told", pane);
  }

  ofNode(name) {
    return this.lines.find(({ dataset }) => dataset.node === name);
  }

  ofEdge(number) {
    return this.lines.find(({ dataset }) => [dataset.edge, dataset.then].includes(String(number)));
  }

  ofRoutine(name) {
    return $$(".routine", this.pane).find(({ dataset }) => dataset.routine === name);
  }

  /** Marks these lines alone, and brings the last into view without moving the page. */
  point(...lines) {
    for (const line of this.lines) line.classList.toggle("pointed", lines.includes(line));
    const last = lines.findLast(Boolean);
    if (!last) return;
    const [part, view] = [last, this.pane].map((each) => each.getBoundingClientRect());
    const isLine = this.lines.includes(last);
    if (!isLine || part.top < view.top || part.bottom > view.bottom) this.pane.scrollBy(0, part.top - view.top - (isLine ? 80 : 8));
  }
}
