// Everything from the service goes into text nodes, so names and messages stay text.
import {draw} from "./chart.js";

const REFRESH_SECONDS = 5, SHOWN_MINUTES = [5, 15, 30, 60];
const QUALITY = {
  ok: "From the last ten readings.",
  bridged: "A short gap in the readings was bridged.",
  faded: "It has not been beating “no change”, so it leans towards that.",
  filling: "Still collecting readings; until then it assumes no change.",
  no_data: "There is no inside reading to forecast from.",
};
const RULE = {
  storm: "Storm", heat: "Heat limit", frost: "Frost limit", override: "Manual override",
  fallback: "Fallback", feedback: "Following the target", plan: "Following the plan",
};
const ALWAYS_TILED = ["t_in", "h_in", "vpd", "dew_point"];  // these show a dash when missing; the rest are left out
const OUTPUT_COLOURS = 6;  // in page.css

const $ = id => document.getElementById(id);
let state, past, pastKey, heardAt, reachable, span = "day", unit = localStorage.getItem("unit");

const seconds = stamp => Date.parse(stamp) / 1000;
// The service's clock, not the phone's. It runs on while the service is out of reach, so old data grow stale.
const now = () => state.now + (Date.now() - heardAt) / 1000;
const isValid = message => Boolean(message) && now() <= seconds(message.valid_until);
const degrees = celsius => celsius === null ? null : unit === "F" ? celsius * 1.8 + 32 : celsius;
const number = (value, digits, suffix = "") => value === null ? "–" : value.toFixed(digits) + suffix;
const temperature = celsius => number(degrees(celsius), 1, ` °${unit}`);
const percent = level => number(level === null ? null : 100 * level, 0, " %");

function element(name, ...children) {
  const node = document.createElement(name);
  node.append(...children);
  return node;
}

function table(id, header, rows) {
  const row = (cell, texts) => element("tr", ...texts.map(text => element(cell, text)));
  $(id).replaceChildren(...(rows.length ? [row("th", header), ...rows.map(texts => row("td", texts))] : []));
}

function ago(age) {
  if (age < 90) return `${Math.max(Math.round(age), 0)} s ago`;
  return age < 5400 ? `${Math.round(age / 60)} min ago` : `${Math.round(age / 3600)} h ago`;
}

function tileText({symbol, digits}, value) {
  if (symbol === "°C") return temperature(value);
  if (symbol === "m/s" && unit === "F") return number(value && value / 0.44704, 0, " mph");
  if (symbol === "mm/h" && unit === "F") return number(value && value / 25.4, 2, " in/h");
  return number(value, digits, ` ${symbol}`);
}

function showValues() {
  const r = state.reading, age = r ? now() - seconds(r.time) : Infinity, stale = age > state.stale_seconds;
  $("age").textContent = r ? `${stale ? "STALE: last read" : "Read"} ${ago(age)}` : "No reading yet";
  $("values").classList.toggle("stale", stale);
  const tiles = !r ? [] : state.tiles
    .filter(tile => r[tile.name] !== null || ALWAYS_TILED.includes(tile.name))
    .map(tile => [tile.label, tileText(tile, r[tile.name])]);
  $("values").replaceChildren(...tiles.map(([name, text]) => element("div", element("span", name), element("strong", text))));
}

// The controller writes its reasons in °C.
const inUnit = text => text.replace(/(-?[\d.]+) °C/g, (_, celsius) => temperature(+celsius));

function showWarnings() {
  const lines = [
    ...(reachable ? [] : ["The forecast service cannot be reached. What you see is old."]),
    ...(reachable && past?.problem ? [`The charts are old: ${past.problem}.`] : []),
    ...state.alarms.map(a => `${a.name.replace(/^\w+/, kind => kind.replaceAll("_", " "))}: ${inUnit(a.text)} (${a.acknowledged ? "acknowledged, " : ""}began ${ago(now() - seconds(a.since ?? a.time))})`),
    ...state.problems,
  ].map(line => line[0].toUpperCase() + line.slice(1));
  // Only on a change, or a screen reader would read them out at every refresh.
  if (lines.join("") !== $("warnings").textContent) $("warnings").replaceChildren(...lines.map(line => element("li", line)));
}

function showControl() {
  const c = state.control, devices = isValid(state.actuators) ? state.actuators.devices : {};
  $("control").classList.toggle("stale", Boolean(c) && !isValid(c));
  $("why").textContent = !c ? "Nothing has been heard from the controller."
    : `${RULE[c.mode]}: ${inUnit(c.reason)}.${c.shadow ? " Nothing is being switched." : ""}`;
  const decided = Object.entries(state.outputs).filter(([output]) => c && (output in c.levels || output in c));
  table("outputs", ["", "Demand", "100 % is", "Rule"], decided.map(([output, {label, full}]) =>
    [label, percent(c.levels[output] ?? c[output]), full, c.interlocks[output] ?? c.rules[output] ?? ""]));
  table("terms", ["Loop", "P", "I", "D", "Ahead"],
    Object.entries(c?.terms ?? {}).map(([name, t]) => [name, ...[t.p, t.i, t.d, t.feed_forward].map(percent)]));
  table("devices", ["Device", "Told", "Reports"],
    Object.entries(devices).map(([name, d]) => [name, percent(d.commanded), percent(d.reported) + (d.following === false ? " ⚠" : "")]));
}

function showForecast() {
  const f = state.forecast, shown = list => (list ?? []).filter(h => SHOWN_MINUTES.includes(h.minutes));
  $("outlook").classList.toggle("stale", Boolean(f) && !isValid(f));
  $("quality").textContent = !f ? "None yet." : isValid(f) ? QUALITY[f.quality] : `Out of date: issued ${ago(now() - seconds(f.issued_at))}.`;
  const spread = (middle, low, high, digits) => `${number(middle, digits)} (${number(low, digits)} to ${number(high, digits)})`;
  table("horizons", ["In", `°${unit}`, "%"], shown(f?.horizons).map(h =>
    [`${h.minutes} min`, spread(...[h.t_in, h.t_in_low, h.t_in_high].map(degrees), 1), spread(h.h_in, h.h_in_low, h.h_in_high, 0)]));
  $("score").classList.toggle("stale", Boolean(state.score) && now() - seconds(state.score.time) > 3600);
  const size = unit === "F" ? 1.8 : 1;
  table("score", ["In", `°${unit}`, "%"], shown(state.score?.horizons).map(h => [
    `${h.minutes} min`,
    `${number(size * h.t_in_error, 2)} against ${number(size * h.t_in_persistence, 2)}`,
    `${number(h.h_in_error, 1)} against ${number(h.h_in_persistence, 1)}`,
  ]));
}

function showCharts() {
  if (!past?.samples) return;
  const frame = {start: now() - past.span, end: now() + 3600, gap: 3 * past.step, timeZone: state.timezone};
  const column = (rows, name, convert) => rows.map(row => [row.time, name in row ? convert(row[name]) : null]);
  const horizons = isValid(state.forecast) ? state.forecast.horizons : [];
  for (const [id, name, outside, targets, convert] of [
    ["temperature", "t_in", "t_out", ["target_t_in", "target_heat_below"], degrees],
    ["humidity", "h_in", "h_out", ["target_h_in"], v => v],
  ]) {
    const ahead = (...keys) => horizons.map(h => [seconds(state.forecast.issued_at) + 60 * h.minutes, ...keys.map(k => convert(h[k]))]);
    draw($(id), {...frame, band: ahead(`${name}_low`, `${name}_high`), lines: [
      {kind: "outside", points: column(past.samples, outside, convert)},
      ...targets.map(target => ({kind: "target", points: column(past.commands, target, convert)})),
      {kind: "inside", points: column(past.samples, name, convert)},
      {kind: "forecast", points: ahead(name)},
    ]});
  }
  const outputs = Object.entries(state.outputs).filter(([output]) => past.commands.some(row => output in row))
    .map(([output, {label, full}], i) => ({output, text: `${label} ${full}`, kind: `output${i % OUTPUT_COLOURS}`}));
  $("demands-legend").replaceChildren(...outputs.flatMap(({text, kind}) => [Object.assign(element("b", text), {className: kind}), " "]));
  draw($("demands"), {...frame, range: [0, 100],
    lines: outputs.map(({output, kind}) => ({kind, points: column(past.commands, output, v => 100 * v)}))});
}

function show() {
  if (!state) return;
  unit ??= state.unit;
  document.title = $("site").textContent = state.site;
  $("unit").textContent = `°${unit}`;
  for (const id of ["day", "week"]) $(id).setAttribute("aria-pressed", id === span);
  for (const part of [showValues, showWarnings, showControl, showForecast, showCharts]) part();
}

async function refresh() {
  const get = async path => (await fetch(path, {signal: AbortSignal.timeout(4000)})).json();
  try {
    [state, heardAt, reachable] = [await get("now"), Date.now(), true];
    const key = `${span} ${Math.floor((state.now - 20) / 300)} ${state.forecast?.issued_at}`;
    if (key !== pastKey) {
      const found = await get(`history/${span}`).catch(() => ({problem: "the history did not arrive"}));
      [past, pastKey] = found.problem ? [{...past, ...found}, null] : [found, key];
    }
  } catch {
    reachable = false;
  }
  show();
}

$("unit").onclick = () => {
  localStorage.setItem("unit", unit = unit === "F" ? "C" : "F");
  show();
};
for (const id of ["day", "week"]) $(id).onclick = () => { span = id; refresh(); };
addEventListener("resize", show);
document.addEventListener("visibilitychange", () => { show(); refresh(); });
setInterval(refresh, 1000 * REFRESH_SECONDS);
refresh();
