// The geometry of editing. A ring is {points, hole}, and a structure is rings that are painted in order.

const POINTS = 160;

export const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const between = (a, b, share) => [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])];
const edges = points => points.map((point, index) => [point, points[(index + 1) % points.length]]);

export function bounds(points) {
  const [xs, ys] = [0, 1].map(axis => points.map(point => point[axis]));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return { centre: [(left + right) / 2, (top + bottom) / 2], width: right - left, height: bottom - top };
}

export function ellipse([x, y], across, down) {
  return Array.from({ length: POINTS }, (_, index) => {
    const angle = (2 * Math.PI * index) / POINTS;
    return [x + across * Math.cos(angle), y + down * Math.sin(angle)];
  });
}

export function evenlySpaced(points) {
  const sides = edges(points), lengths = sides.map(side => apart(...side));
  const step = lengths.reduce((sum, length) => sum + length) / POINTS;
  let side = 0, passed = 0;
  return Array.from({ length: POINTS }, (_, index) => {
    while (side < sides.length - 1 && passed + lengths[side] < index * step) passed += lengths[side++];
    return between(...sides[side], (index * step - passed) / (lengths[side] || 1));
  });
}

// Taubin's two steps take out a hand's tremor without shrinking the ring.
export function smoothed(points) {
  const relaxed = (ring, share) => ring.map((point, index) => between(point, between(ring.at(index - 1), ring[(index + 1) % ring.length], 0.5), share));
  let ring = evenlySpaced(points);
  for (let round = 0; round < 30; round++) ring = relaxed(relaxed(ring, 0.5), -0.52);
  return ring;
}

// How much each of evenly spaced points follows the one that is held. `reach` is a share of the way round.
export function falloff(points, held, reach) {
  return points.map((_, index) => {
    const steps = Math.abs(index - held), along = Math.min(steps, points.length - steps) / (reach * points.length);
    return along < 1 ? Math.cos((along * Math.PI) / 2) ** 2 : 0;
  });
}

export function moved(points, [across, down], weights) {
  return points.map(([x, y], index) => [x + across * (weights?.[index] ?? 1), y + down * (weights?.[index] ?? 1)]);
}

// Each point goes so far from the centre.
export function grown(points, distance, weights) {
  const { centre } = bounds(points);
  return points.map((point, index) => {
    const radius = apart(point, centre) || 1;
    return between(centre, point, Math.max(1 + (distance * (weights?.[index] ?? 1)) / radius, 0.5));
  });
}

export function nearestIndex(points, place) {
  const distances = points.map(point => apart(point, place));
  return distances.indexOf(Math.min(...distances));
}

export function indexAtHour(points, hour) {
  const { centre } = bounds(points), angle = (hour * Math.PI) / 6;
  const facing = points.map(point => ((point[0] - centre[0]) * Math.sin(angle) - (point[1] - centre[1]) * Math.cos(angle)) / (apart(point, centre) || 1));
  return facing.indexOf(Math.max(...facing));
}

export function nearestOn(points, place) {
  let best = points[0];
  for (const [a, b] of edges(points)) {
    const along = ((place[0] - a[0]) * (b[0] - a[0]) + (place[1] - a[1]) * (b[1] - a[1])) / (apart(a, b) ** 2 || 1);
    const foot = between(a, b, Math.min(Math.max(along, 0), 1));
    if (apart(foot, place) < apart(best, place)) best = foot;
  }
  return best;
}

function encloses(points, [x, y]) {
  let inside = false, [x0, y0] = points.at(-1);
  for (const [x1, y1] of points) {
    if (y0 <= y !== y1 <= y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
    [x0, y0] = [x1, y1];
  }
  return inside;
}

// Each structure kept inside the one before. A ring that already is stays the very same.
export function nested(structures) {
  const kept = [structures[0]];
  for (const rings of structures.slice(1)) {
    const outer = kept.at(-1).filter(ring => !ring.hole).map(ring => ring.points);
    const outside = point => !outer.some(points => encloses(points, point));
    const onEdge = point => outer.map(points => nearestOn(points, point)).sort((a, b) => apart(a, point) - apart(b, point))[0];
    const confined = ring => ({ ...ring, points: evenlySpaced(ring.points).map(point => (outside(point) ? onEdge(point) : point)) });
    kept.push(rings.map(ring => (outer.length && ring.points.some(outside) ? confined(ring) : ring)));
  }
  return kept;
}
