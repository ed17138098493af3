// Keeps the page up to date, by fetching it again and swapping each element that has data-live.
// When that fails, it says so, since old figures that look new are worse than none.

const EVERY_MS = 10_000;
const PATIENCE_MS = 8_000;
const AWAITING_A_REPLY_MS = 1_000;
const source = document.querySelector("main").dataset.liveFrom;
const asServed = new Map(liveParts(document).map((part) => [part.id, part.innerHTML]));
let freshAt = Date.now();
let timer;

function liveParts(page) {
  return [...page.querySelectorAll("[data-live]")];
}

function showOffline(isOffline) {
  document.body.classList.toggle("offline", isOffline);
  document.getElementById("offline").hidden = !isOffline;
}

function takeOver(page) {
  const focused = document.activeElement;
  for (const part of liveParts(page)) {
    const shown = document.getElementById(part.id);
    const isBeingTouched = shown?.querySelector(".plot:active");
    if (shown && !isBeingTouched && asServed.get(part.id) !== part.innerHTML) {
      asServed.set(part.id, part.innerHTML);
      shown.replaceChildren(...part.childNodes);
    }
  }
  if (source === location.pathname) document.title = page.title;
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("refreshed"));
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  // A phone that wakes up shows what it had before, which may be hours old.
  document.body.classList.toggle("waking", Date.now() - freshAt > 3 * EVERY_MS);
  try {
    const answer = await fetch(source, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (answer.redirected) return location.reload(); // the login has ended
    if (!answer.ok) throw new Error(answer.statusText);
    takeOver(new DOMParser().parseFromString(await answer.text(), "text/html"));
    freshAt = Date.now();
    showOffline(false);
  } catch {
    showOffline(true);
  }
  document.body.classList.remove("waking");
  clearTimeout(timer);
  timer = setTimeout(refresh, EVERY_MS);
}

if (document.querySelector(".outcome.waiting")) {
  setTimeout(() => location.reload(), AWAITING_A_REPLY_MS);
} else if (document.querySelector(".outcome")) {
  history.replaceState(null, "", location.pathname); // so that an old answer does not come back with a reload
}
document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, EVERY_MS);
