// The rows stay as data, and only one page of them is ever in the document. Each ends with words that only Find sees.
const PAGE = 50, MOST_PRINTED = 2000;
const rows = JSON.parse(document.getElementById("rows").textContent);
const [search, wanted, body, position, previous, next, notDrawn] =
  ["search", "status", "body", "position", "previous", "next", "not-drawn"].map(id => document.getElementById(id));
const headers = [...document.querySelectorAll("#photos th")];
const STATUS = headers.findIndex(header => header.dataset.key === "status");
const texts = [...headers.keys(), headers.length].filter(column => column !== STATUS && headers[column]?.className !== "");
const cards = new Map([...document.querySelectorAll(".view")].map(card => [card.dataset.row, card]));
let shown = rows, start = 0, printing = false;

function draw() {
  const [first, size] = printing ? [0, MOST_PRINTED] : [start, PAGE], page = shown.slice(first, first + size);
  body.replaceChildren();
  for (const row of page) {
    const line = body.insertRow();
    line.dataset.status = row[STATUS];
    line.addEventListener("click", () => show(row[0], line));
    headers.forEach((header, column) => {
      const cell = Object.assign(line.insertCell(), { className: header.className });
      cell.dataset.key = header.dataset.key;
      if (column) cell.textContent = row[column];
      else cell.appendChild(document.createElement("button")).append(...breakable(row[0]));
    });
  }
  const count = value => value.toLocaleString("en");
  position.textContent = (page.length ? `${count(first + 1)} to ${count(first + page.length)} of ${count(shown.length)}` : "No rows")
    + (shown.length < rows.length ? `, found among ${count(rows.length)}` : "")
    + (printing && page.length < shown.length ? ". The table is cut here; measurements.csv has every row." : "");
  previous.disabled = start === 0;
  next.disabled = start + PAGE >= shown.length;
}

function breakable(name) {
  return name.split(/(?<=[/\\_])/).flatMap(part => [part, document.createElement("wbr")]);
}

function show(name, line) {
  body.querySelector(".advice")?.remove();
  const card = cards.get(name);
  if (card) {
    card.querySelector("details").open = true;
    card.querySelector("summary").focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  } else {
    const advice = Object.assign(body.insertRow(line.sectionRowIndex + 1), { className: "advice" });
    const words = notDrawn.content.querySelector(line.dataset.status === "refused" ? ".refused" : ".measured");
    Object.assign(advice.insertCell(), { colSpan: headers.length }).append(words.cloneNode(true));
  }
}

function filter() {
  const plain = text => text.toLowerCase().replaceAll("_", " "), text = plain(search.value.trim());
  shown = rows.filter(row => (!wanted.value || row[STATUS] === wanted.value) && (!text || texts.some(column => plain(row[column]).includes(text))));
  start = 0;
  draw();
}

function turn(pages) {
  start += pages * PAGE;
  draw();
}

function print(now) {
  printing = now;
  draw();
}

headers.forEach((header, column) => header.addEventListener("click", () => {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  headers.forEach(other => other.removeAttribute("aria-sort"));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const keys = new Map(rows.map(row => [row, header.className ? row[column] : +row[column].replaceAll(",", "")]));
  rows.sort((a, b) => !a[column] - !b[column] || sign * ((keys.get(a) > keys.get(b)) - (keys.get(a) < keys.get(b))));
  filter();
}));
search.addEventListener("input", filter);
wanted.addEventListener("input", filter);
previous.addEventListener("click", () => turn(-1));
next.addEventListener("click", () => turn(1));
addEventListener("beforeprint", () => print(true));
addEventListener("afterprint", () => print(false));
matchMedia("print").addEventListener("change", ({ matches }) => print(matches));
// After Back, the browser fills the controls in again without an input event, and only once the page has loaded.
addEventListener("pageshow", () => setTimeout(filter));
draw();
