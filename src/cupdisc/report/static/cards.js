// A page's cards. It follows viewer.js in one script. Each card's own controls hold its state.
const BOX = [0, 0, 100, 100];

// Above the highest point of the outlines.
function tag(group, name, paths) {
  const points = [...paths.join("").matchAll(/([-\d.]+) ([-\d.]+)/g)].map(([, x, y]) => [+x, +y]);
  if (!points.length) return;
  const [x, y] = points.reduce((highest, point) => point[1] < highest[1] ? point : highest);
  shape(group, "text", { x: Math.min(Math.max(x, 12), 88), y: Math.max(y - 2, 5) }).textContent = name;
}

// Bands lie lowest, and what a reader switches on lies on top.
const height = ({ dataset, defaultChecked }) => "band" in dataset ? 0 : 2 - defaultChecked;

for (const card of document.querySelectorAll(".view")) {
  const [stage, details, still] = [".stage", "details", "img"].map(selector => card.querySelector(selector));
  const switches = [...card.querySelectorAll("[data-paths]")];
  const viewer = new Viewer(stage, { label: still.alt, leastZoom: 1, movable: details.open });
  viewer.picture("photo", still.src, BOX);
  viewer.fit(BOX);
  still.remove();
  for (const { value, checked, dataset } of [...switches].reverse().sort((a, b) => height(a) - height(b))) {
    viewer.layer(value, { d: JSON.parse(dataset.paths), colour: dataset.colour, dash: dataset.dash, band: "band" in dataset, on: checked });
  }
  JSON.parse(card.dataset.tags).forEach((name, index) => {
    tag(viewer.overlay, name, switches.filter(one => one.defaultChecked).map(one => JSON.parse(one.dataset.paths)[index]));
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
