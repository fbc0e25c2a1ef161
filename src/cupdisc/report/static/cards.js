// A page's cards. It follows viewer.js in one script. Each card's own controls hold its state.
const BOX = [0, 0, 100, 100];

function tag(group, name, path) {
  const numbers = path.split("Z")[0].slice(1).split(" ").map(Number);
  const top = Math.min(...numbers.filter((_, index) => index % 2));
  const x = numbers[numbers.findIndex((value, index) => index % 2 && value === top) - 1];
  if (path) shape(group, "text", { x: Math.min(Math.max(x, 12), 88), y: Math.max(top - 1.5, 5) }).textContent = name;
}

for (const card of document.querySelectorAll(".view")) {
  const [stage, details, still] = [".stage", "details", "img"].map(selector => card.querySelector(selector));
  const switches = [...card.querySelectorAll("[data-paths]")];
  const viewer = new Viewer(stage, { label: still.alt, leastZoom: 1, movable: details.open });
  viewer.picture("photo", still.src, BOX);
  viewer.fit(BOX);
  still.remove();
  // Bands lie lowest, and the first switch's outline on top.
  for (const { value, checked, dataset } of [...switches].reverse().sort((a, b) => ("band" in b.dataset) - ("band" in a.dataset))) {
    viewer.layer(value, { d: JSON.parse(dataset.paths), colour: dataset.colour, dash: dataset.dash, band: "band" in dataset, on: checked });
  }
  JSON.parse(card.dataset.tags).forEach((name, index) => {
    const paths = switches.filter(one => one.checked).map(one => JSON.parse(one.dataset.paths)[index]);
    tag(viewer.overlay, name, paths.find(Boolean) ?? "");
  });

  const showLayers = () => switches.forEach(one => viewer.toggle(one.value, one.checked));
  card.addEventListener("input", showLayers);
  addEventListener("pageshow", showLayers);
  details.addEventListener("toggle", () => {
    viewer.movable = details.open;
    if (details.open) card.scrollIntoView({ block: "nearest" });
    else viewer.reset();
  });
  stage.addEventListener("click", () => { details.open = true; });
  card.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    details.open = false;
    details.querySelector("summary").focus();
  });
  for (const button of card.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => +button.dataset.zoom ? viewer.zoomBy(+button.dataset.zoom) : viewer.reset());
  }
}
