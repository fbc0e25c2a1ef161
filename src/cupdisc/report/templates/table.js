// The rows stay as data, and only one page of them is ever in the document.
const PAGE = 50;
const rows = JSON.parse(document.getElementById("rows").textContent);
const [search, wanted, body, position] = ["search", "status", "body", "position"].map(id => document.getElementById(id));
const headers = [...document.querySelectorAll("#photos th")];
let shown = rows, start = 0;

function draw() {
  body.replaceChildren();
  for (const row of shown.slice(start, start + PAGE)) {
    const line = body.insertRow();
    row.forEach((value, column) => {
      const cell = line.insertCell();
      cell.className = headers[column].className;
      cell.textContent = typeof value === "number" ? value.toFixed(2) : value;
    });
  }
  position.textContent = `${Math.min(start + 1, shown.length)} to ${Math.min(start + PAGE, shown.length)} of ${shown.length}`;
}

function filter() {
  const text = search.value.toLowerCase();
  shown = rows.filter(row => (!wanted.value || row[1] === wanted.value) && `${row[0]} ${row.at(-1)}`.toLowerCase().includes(text));
  start = 0;
  draw();
}

function turn(pages) {
  if (start + pages * PAGE >= 0 && start + pages * PAGE < shown.length) start += pages * PAGE;
  draw();
}

headers.forEach((header, column) => header.addEventListener("click", () => {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  headers.forEach(other => other.removeAttribute("aria-sort"));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  rows.sort(({ [column]: a }, { [column]: b }) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
  filter();
}));
search.addEventListener("input", filter);
wanted.addEventListener("input", filter);
document.getElementById("previous").addEventListener("click", () => turn(-1));
document.getElementById("next").addEventListener("click", () => turn(1));
draw();
