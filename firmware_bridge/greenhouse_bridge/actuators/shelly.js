// Keeps each output's safe state, obeys it when the controller's lease has run out, and positions covers by time.
// A level runs from 0 to 1: off to on, or open to closed. A part with a travel time is a cover.
// Shelly's interpreter does not hoist, so each function stands above its first use.

let MOST_CALLS = 4; // the firmware stops a script that has more than five under way
let LONGEST_RUN_SECONDS = 300; // the firmware's limit; a longer travel is made in several runs
let INSIST_SECONDS = 60; // on a switch's safe state. After that, someone who stands beside it can switch it by hand
let REPORT_SECONDS = 5; // while a cover moves
let SPARE_SECONDS = 10; // beyond a cover's travel, so that we stop it before the firmware does
let HOLD_SECONDS = 300; // a cover stands still for so long after a button or a fault has stopped it, or it would not start
let ARRIVED_STEPS = 0.6; // just over half of a second's movement, so that one position always counts as arrived

let parts = SETTINGS.parts;
let safeStates = JSON.parse(Script.storage.getItem("safe") || "{}");
let silentSeconds = 0;
let callsUnderWay = 0;
let waitingCalls = [{ method: "Script.SetConfig", parameters: { id: Script.id, config: { enable: true } } }];

function onAnswer() {
  callsUnderWay -= 1;
}

// False if it has to be tried again.
function call(method, parameters) {
  if (callsUnderWay >= MOST_CALLS) return false;
  callsUnderWay += 1;
  Shelly.call(method, parameters, onAnswer);
  return true;
}

function parsed(text) {
  try {
    let value = JSON.parse(text);
    return typeof value === "object" ? value : null;
  } catch (error) {
    return null;
  }
}

// Flash memory wears, so only a change is written.
function store(key, value) {
  let text = JSON.stringify(value);
  if (Script.storage.getItem(key) !== text) Script.storage.setItem(key, text);
}

function levelOf(part, status) {
  if (part.travel) return Math.round(1000 * part.position) / 1000;
  return status.output ? 1 : 0;
}

function report() {
  let levels = {};
  for (let i = 0; i < parts.length; i++) {
    let status = Shelly.getComponentStatus(parts[i].key);
    if (!status) continue; // the device has another profile, or fewer outputs
    levels[parts[i].key] = levelOf(parts[i], status);
  }
  MQTT.publish(SETTINGS.prefix + "state", JSON.stringify(levels), 0, false);
}

function orderCover(cover, level, toEndStop) {
  let isFindingItsEnd = cover.order && cover.order.toEndStop;
  cover.nextLevel = isFindingItsEnd && !toEndStop && level !== cover.order.level ? level : null;
  if (isFindingItsEnd && !toEndStop) return; // until it gets there, its position is made up
  if (toEndStop) cover.position = 1 - level; // so that it runs for its whole travel, wherever it is
  cover.order = { level: level, toEndStop: toEndStop, secondsLeft: 2 * cover.travel + SPARE_SECONDS };
}

function directionOf(status) {
  if (status.state === "closing") return 1;
  return status.state === "opening" ? -1 : 0;
}

function wantedDirection(cover) {
  let distance = cover.order.level - cover.position;
  if (Math.abs(distance) <= ARRIVED_STEPS / cover.travel) return 0;
  return distance > 0 ? 1 : -1;
}

// The position follows what the motor really does, so a move by the buttons counts too.
function followCover(cover, status) {
  let moving = directionOf(status);
  cover.position = Math.min(Math.max(cover.position + moving / cover.travel, 0), 1);
  if (moving) cover.movedSeconds += 1;
  if (cover.movedSeconds && (!moving || cover.movedSeconds % REPORT_SECONDS === 0)) report();
  if (cover.movedSeconds && !moving) {
    let ranOutOfTime = cover.movedSeconds >= cover.longestRun - SPARE_SECONDS / 2;
    if (status.state === "stopped" && !cover.isStopOurs && !ranOutOfTime) cover.heldSeconds = HOLD_SECONDS;
    cover.movedSeconds = 0;
    cover.isStopOurs = false;
    store(cover.key, cover.position);
  }
}

function driveCover(cover, status) {
  followCover(cover, status);
  if (cover.heldSeconds > 0) cover.heldSeconds -= 1;
  let isSetUp = waitingCalls.length === 0; // the firmware takes no settings while the motor runs
  if (!cover.order || cover.heldSeconds > 0 || !isSetUp) return;

  let moving = directionOf(status);
  let wanted = wantedDirection(cover);
  cover.order.secondsLeft -= 1;
  if (moving && wanted !== moving) {
    cover.isStopOurs = call("Cover.Stop", { id: cover.id }); // so it stands for a second before it reverses
  } else if (!moving && !wanted) {
    cover.order = null;
    if (cover.nextLevel !== null) orderCover(cover, cover.nextLevel, false);
  } else if (!moving && cover.order.secondsLeft < 0) {
    cover.heldSeconds = HOLD_SECONDS;
    cover.order.secondsLeft = 2 * cover.travel + SPARE_SECONDS;
  } else if (!moving) {
    call(wanted > 0 ? "Cover.Close" : "Cover.Open", { id: cover.id });
  }
}

// Switches start in turn. The first call also ends the timer that the controller's last "on" had set.
function driveSwitch(relay, status) {
  let order = relay.order;
  if (!order) return;
  let on = order.level > 0;
  order.waited = on && !status.output ? order.waited + 1 : 0;
  let isItsTurn = !on || status.output || order.waited > order.startDelay;
  if (isItsTurn && (!order.isSent || status.output !== on)) order.isSent = call("Switch.Set", { id: relay.id, on: on });
  order.secondsLeft -= 1;
  if (order.secondsLeft < 0) relay.order = null;
}

function obeySafeState(part) {
  let safe = safeStates[part.key];
  if (!safe) return;
  let level = safe.steps > 0 ? safe.level : safe.afterwards;
  if (level === part.safeLevel) return;
  part.safeLevel = level;
  if (part.travel) {
    orderCover(part, level, level === 0 || level === 1);
  } else {
    let seconds = INSIST_SECONDS + 2 * safe.start_delay;
    part.order = { level: level, startDelay: safe.start_delay, waited: 0, isSent: false, secondsLeft: seconds };
  }
}

function countDown() {
  for (let i = 0; i < parts.length; i++) {
    let safe = safeStates[parts[i].key];
    if (safe && safe.steps > 0) safe.steps -= 1;
  }
  store("safe", safeStates);
}

function everySecond() {
  if (waitingCalls.length && call(waitingCalls[0].method, waitingCalls[0].parameters)) waitingCalls.splice(0, 1);
  silentSeconds += 1;
  let lapsedSeconds = silentSeconds - SETTINGS.leaseSeconds;
  if (lapsedSeconds > 0 && lapsedSeconds % SETTINGS.stepSeconds === 0) countDown();
  for (let i = 0; i < parts.length; i++) {
    let status = Shelly.getComponentStatus(parts[i].key);
    if (!status) continue;
    if (lapsedSeconds >= 0) obeySafeState(parts[i]);
    if (parts[i].travel) driveCover(parts[i], status);
    else driveSwitch(parts[i], status);
  }
}

function onLease(topic, text) {
  let lease = parsed(text);
  if (!lease) return;
  safeStates = lease;
  store("safe", safeStates);
  silentSeconds = 0;
  for (let i = 0; i < parts.length; i++) {
    parts[i].safeLevel = null;
    if (!parts[i].travel) parts[i].order = null;
  }
  report();
}

function onCoverOrder(topic, text, cover) {
  let order = parsed(text);
  if (order && order.level >= 0 && order.level <= 1) orderCover(cover, order.level, order.to_end_stop);
}

// After a power cut, everything stands still until the controller or the safe state starts it in its turn.
function setUp(part) {
  let method = "Switch.SetConfig";
  let config = { initial_state: "off", auto_on: false, auto_off: false };
  if (part.travel) {
    part.position = JSON.parse(Script.storage.getItem(part.key) || "0");
    part.movedSeconds = 0;
    part.heldSeconds = 0;
    let longest = Math.min(part.travel + SPARE_SECONDS, LONGEST_RUN_SECONDS);
    part.longestRun = longest;
    method = "Cover.SetConfig";
    // Behind a contactor it measures no power, which must not pass for a motor that has stopped.
    config = { initial_state: "stopped", maxtime_open: longest, maxtime_close: longest, motor: { idle_power_thr: 0 } };
    MQTT.subscribe(SETTINGS.prefix + part.key, onCoverOrder, part);
  }
  waitingCalls.push({ method: method, parameters: { id: part.id, config: config } });
}

for (let i = 0; i < parts.length; i++) setUp(parts[i]);
MQTT.subscribe(SETTINGS.prefix + "lease", onLease);
Timer.set(1000, true, everySecond);
