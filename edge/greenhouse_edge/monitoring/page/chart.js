// Time charts in SVG. A line is {kind, points: [[seconds, value or null], ...]}; a band's points have a low and a high.
const LEFT = 34, TOP = 8, BOTTOM = 20;

function add(svg, name, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  svg.append(node);
}

// Whole hours or midnights in the site's zone, as many as fit.
function timeTicks(start, end, width, timeZone) {
  const days = end - start > 2 * 86400, every = days ? 24 : width < 500 ? 6 : 3;
  const clock = new Intl.DateTimeFormat("en-GB", {timeZone, hour: "2-digit", minute: "2-digit", hourCycle: "h23"});
  const day = new Intl.DateTimeFormat(undefined, {timeZone, weekday: "short"});
  const ticks = [];
  for (let time = Math.ceil(start / 900) * 900; time < end; time += 900) {
    const text = clock.format(time * 1000);
    if (text.endsWith(":00") && parseInt(text) % every === 0) ticks.push([time, days ? day.format(time * 1000) : text]);
  }
  return ticks;
}

export function draw(svg, {start, end, gap, timeZone, lines, band = [], range}) {
  const {width, height} = svg.getBoundingClientRect();
  const values = range ?? [...lines.flatMap(line => line.points), ...band].flatMap(p => p.slice(1)).filter(v => v !== null);
  svg.replaceChildren();
  if (!values.length) return add(svg, "text", {x: LEFT, y: height / 2}, "Nothing yet");
  const step = [1, 2, 5, 10, 20, 50].find(s => 5 * s > Math.max(...values) - Math.min(...values)) ?? 100;
  const low = Math.floor(Math.min(...values) / step) * step;
  const high = Math.max(Math.ceil(Math.max(...values) / step) * step, low + step);
  const x = time => (LEFT + (time - start) / (end - start) * (width - LEFT - 2)).toFixed(1);
  const y = value => (TOP + (high - value) / (high - low) * (height - TOP - BOTTOM)).toFixed(1);

  for (let value = low; value <= high; value += step) {
    add(svg, "line", {x1: LEFT, x2: width, y1: y(value), y2: y(value)});
    add(svg, "text", {x: LEFT - 6, y: +y(value) + 4, "text-anchor": "end"}, value);
  }
  for (const [time, text] of timeTicks(start, end, width, timeZone)) {
    add(svg, "line", {x1: x(time), x2: x(time), y1: TOP, y2: height - BOTTOM});
    if (x(time) < width - 18) add(svg, "text", {x: x(time), y: height - 4, "text-anchor": "middle"}, text);
  }
  if (band.length) {
    const outline = [...band.map(p => [p[0], p[1]]), ...band.map(p => [p[0], p[2]]).reverse()];
    add(svg, "path", {class: "forecast band", d: "M" + outline.map(([t, v]) => `${x(t)},${y(v)}`).join("L") + "Z"});
  }
  for (const {kind, points} of lines) {
    const known = points.filter(([time, value]) => value !== null && time >= start);
    const d = known.map(([t, v], i) => i && t - known[i - 1][0] <= gap ? `L${x(t)},${y(v)}` : `M${x(t)},${y(v)}h0`);
    add(svg, "path", {class: kind, d: d.join("")});
  }
}
