const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const count = (number) => number.toLocaleString("en");

/** As Python writes it: an exact tie, such as 0.625, goes to the even digit. */
function figure(score) {
  if (score == null) return "-";
  const isTie = Math.abs(score * 8) % 2 === 1;
  return (isTie ? Math.round(score * 50) / 50 : score).toFixed(2);
}

/** Rounding errors are carried along, as in Python's `fmean`, so that a tie there is one here. */
function mean(numbers) {
  let [sum, lost] = [0, 0];
  for (const number of numbers) {
    const next = sum + number;
    lost += sum >= number ? sum - next + number : number - next + sum;
    sum = next;
  }
  return (sum + lost) / numbers.length;
}

/** Strings among the children become text, never markup. Empty ones are left out. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const span = (className, ...children) => make("span", { className }, ...children);
const cell = (className, ...children) => make("td", { className }, ...children);
const link = (text, title, onclick) => make("button", { className: "link", title, onclick }, text);

const RIGHT_TO_LEFT = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc";
const PHRASE = new RegExp(`([${RIGHT_TO_LEFT}](?:[${RIGHT_TO_LEFT}\\d _.,!?]*[${RIGHT_TO_LEFT}])?)`);

/** Code reads from left to right. Its right-to-left phrases are isolated, or they would swap places. */
const code = (text) => text.split(PHRASE).map((part, at) => (at % 2 ? make("bdi", {}, part) : part));

/** How often each item comes, in the order of first appearance. */
const tally = (items) => items.reduce((counts, item) => counts.set(item, (counts.get(item) ?? 0) + 1), new Map());

/** Says that a link asked for something that this page does not have. */
function missing(what) {
  $("#missing").append(make("p", { className: "message" }, `This page has no ${what}. The link may be for another version of it.`));
}

const CODE = ["call", "computed", "code"];

function labelled(label, text, className = "") {
  const isCode = className.split(" ").some((name) => CODE.includes(name)) || /^[{[]/.test(text);
  const shown = text && (isCode ? span("text", code(text)) : span("text written", text));
  return shown && make("div", { className: `labelled ${className}` }, span("label", label), shown);
}

const unpacked = new Map();

function unpack(name) {
  if (!unpacked.has(name)) {
    const bytes = Uint8Array.from(atob($(`#pack-${name}`).textContent), (letter) => letter.charCodeAt(0));
    unpacked.set(name, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return unpacked.get(name);
}
