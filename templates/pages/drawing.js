// Strings become text nodes here, so that nothing in the data is ever read as markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const figure = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const swatch = (colour, label) =>
  html("span", {}, html("span", { class: "swatch", style: `background: ${colour}` }), label);

// Event handlers for something that a click or the Enter key chooses.
const choosing = (choose) => ({
  tabindex: 0,
  click: choose,
  keydown: (event) => event.key === "Enter" && choose(),
});

function markOnly(within, elements) {
  for (const old of within.querySelectorAll(".chosen")) old.classList.remove("chosen");
  for (const element of elements) element?.classList.add("chosen");
}

// Round numbers from low to high, about `count` of them.
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, power * [1, 2, 5, 10].find((factor) => power * factor >= rough));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

async function unpack(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}
