// Outlines on a viewer.

import { colourOf, pathOf } from "/viewer/viewer.js";

const STRUCTURE_COLOURS = ["#5cc8ff", "#ffffff", "#f0e442", "#2fd6a3", "#f08fc5", "#ff8a3d"];
const RATER_COLOURS = ["#3d8bff", "#19e08f", "#ff6fd8", "#b69bff", "#ffe93d", "#00e5e5", "#a4e04a"]; // None is a fundus's own.

export const structureColour = index => STRUCTURE_COLOURS[index % STRUCTURE_COLOURS.length];
export const raterStyle = index => ({ colour: RATER_COLOURS[index % RATER_COLOURS.length], dash: colourOf(index).dash });
export const pathOfRings = rings => pathOf(rings.map(ring => ring.points));

export function drawOutline(viewer, outline) {
  return (outline?.rings ?? []).map((rings, index) =>
    viewer.layer(`structure${index}`, { d: pathOfRings(rings), colour: structureColour(index), on: outline.graded[index] }));
}

export function drawRaters(viewer, raters) {
  raters.forEach(({ outline }, index) => {
    viewer.layer(`rater${index}`, { d: pathOfRings(outline?.rings.flat() ?? []), ...raterStyle(index) }).classList.add("rater");
  });
}
