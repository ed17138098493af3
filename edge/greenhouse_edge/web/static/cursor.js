// One cursor for all the charts of a view. It follows a finger, the mouse or the arrow keys, and reads each curve off.

const PAGE_OF_POINTS = 12;
const readingsOf = new WeakMap();
let chosen = null; // the point that the grower has moved it to, if any

function readings(element) {
  if (!readingsOf.has(element)) readingsOf.set(element, JSON.parse(element.dataset.readings));
  return readingsOf.get(element);
}

function moveTo(wanted) {
  const plots = document.querySelectorAll(".plot");
  if (!plots.length) return;
  const count = Number(plots[0].ariaValueMax) + 1;
  const point = Math.min(Math.max(wanted ?? Number(plots[0].ariaValueNow), 0), count - 1);
  if (wanted !== null) chosen = point;
  for (const element of document.querySelectorAll("[data-readings]")) element.textContent = readings(element)[point];
  for (const line of document.querySelectorAll(".cursor")) {
    for (const end of ["x1", "x2"]) line.setAttribute(end, `${(100 * (point + 0.5)) / count}%`);
  }
  for (const plot of plots) {
    const texts = [...plot.parentElement.querySelectorAll("figcaption .reading, .legend li, .line")];
    plot.ariaValueNow = point;
    plot.ariaValueText = texts.map((text) => text.textContent.trim().replace(/\s+/g, " ")).join(", ");
  }
}

function followPointer(event) {
  const plot = event.target.closest?.(".plot");
  if (!plot) return;
  const { left, width } = plot.querySelector(".foot").getBoundingClientRect();
  moveTo(Math.floor(((event.clientX - left) / width) * (Number(plot.ariaValueMax) + 1)));
}

function followKey(event) {
  const steps = { ArrowLeft: -1, ArrowRight: 1, PageDown: -PAGE_OF_POINTS, PageUp: PAGE_OF_POINTS, Home: -Infinity, End: Infinity };
  if (!event.target.matches(".plot") || !(event.key in steps) || event.altKey) return;
  event.preventDefault();
  moveTo(Number(event.target.ariaValueNow) + steps[event.key]);
}

document.addEventListener("pointerdown", followPointer);
document.addEventListener("pointermove", followPointer);
document.addEventListener("keydown", followKey);
document.addEventListener("refreshed", () => moveTo(chosen));
moveTo(null);
