const episodes = new Episodes(await unpack("index"), remember);
const viewers = $$(".viewer").map((root) => new Viewer(root, (edge) => episodes.withEdge(edge), remember));
const runChoice = $("#graph-run");

function showRun() {
  const shown = viewers[runChoice?.selectedIndex];
  for (const viewer of viewers) viewer.root.hidden = viewer !== shown;
  return shown?.show();
}

/** The address holds what is shown, so that it can be passed on and Back returns to it. */
function remember() {
  $("#missing").replaceChildren();
  const slider = viewers[runChoice?.selectedIndex]?.slider;
  const graph = { graph: runChoice?.selectedIndex ? runChoice.value : "", round: slider?.value === slider?.max ? "" : slider.value };
  const entries = Object.entries({ ...graph, ...episodes.state }).filter(([, value]) => value != null && value !== "");
  const hash = `#${new URLSearchParams(entries)}`;
  if (hash !== location.hash) history.pushState({}, "", hash);
}

async function restore() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  $("#missing").replaceChildren();
  if (runChoice) {
    const chosen = [...runChoice.options].findIndex(({ value }) => value === state.graph);
    if (state.graph && chosen < 0) missing(`run “${state.graph}”`);
    runChoice.selectedIndex = Math.max(0, chosen);
    const { slider } = viewers[runChoice.selectedIndex];
    slider.value = state.round ?? slider.max;
    if (state.round && !(state.round === slider.value && Number(state.round) < slider.max)) missing(`round ${state.round}`);
  }
  await Promise.all([showRun(), episodes.restore(state)]);
  // An address with no state was typed or followed. For the others, the browser restores the scroll itself.
  if ($("#missing").firstChild) $("#missing").scrollIntoView({ block: "center" });
  else if (state.episode && !history.state) $("#pair").scrollIntoView();
}

for (const line of $$(".changes li")) line.replaceChildren(...code(line.textContent));
for (const anchor of $$("nav a")) {
  anchor.onclick = (event) => {
    event.preventDefault();
    history.pushState({}, ""); // Back then returns to this place on the page
    $(anchor.hash).scrollIntoView();
  };
}
runChoice?.addEventListener("change", () => {
  showRun();
  remember();
});
addEventListener("popstate", restore);
await restore();
document.body.dataset.ready = "";
