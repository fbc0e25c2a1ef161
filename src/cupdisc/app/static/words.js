// Numbers, names and decisions as the page words them.

import { desk } from "./api.js";

export const count = number => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = text => text.slice(0, 1).toUpperCase() + text.slice(1);
export const spaced = column => column.replace(/_px2$/, ", px²").replace(/_(px|mm)$/, ", $1").replaceAll("_", " ");
export const lastPart = name => name.split("/").at(-1);

export function figure(value, digits = Math.abs(value) >= 10 ? 0 : 2) {
  return value?.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }) ?? "–";
}

export const quantity = (name, value) => figure(value, desk.labels[name].digits);
export const headline = values => quantity(desk.quantities[0], values[desk.quantities[0]]);

export function when(time) {
  return new Date(time).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
}

export function told({ verdict, reason }) {
  return capital(verdict) + (reason ? `: ${reason}` : "");
}

export function about({ patient, eye, visit }) {
  return [patient && `Patient ${patient}`, eye && `${eye} eye`, visit && `visit ${visit}`].filter(Boolean).join(" · ");
}

// What a photo's badge says: the decision that stands, or else the model's status.
export function stateOf({ decision, status }) {
  return decision && !decision.outdated ? decision.verdict : status;
}
