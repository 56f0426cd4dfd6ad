// The reviewer's screen. A key moves on at once; answers follow to the server in order, and wait there if it fails.
"use strict";

const LOADED_AHEAD = 3;
const KEPT_BEHIND = 2;
const FRAME_S = 1 / 30;

const $ = (id) => document.getElementById(id);
const { api, home, kind, csrf } = $("screen").dataset;
const buttons = [...document.querySelectorAll("[data-choice]")];
const loads = new Map(); // token -> promise of a video or picture that is ready to show
const unsent = [];
const steps = []; // What undo takes back.
let sheet, place, ready = false, sending = null, retry = null;

async function call(path, body) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrf };
  const response = await fetch(api + path, body && { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const said = Object.values(await response.json().catch(() => ({}))).flat().join(" ");
  const signedOut = "You have been signed out. Sign in again in another tab, then load the sample again.";
  const message = response.status === 401 ? signedOut : said || "The server could not do that.";
  throw Object.assign(new Error(message), { status: response.status });
}

// Clips and pictures

async function fetchMedia(token) {
  const blob = await (await call(`items/${token}/media/`)).blob();
  const clip = kind === "causes";
  const element = Object.assign(document.createElement(clip ? "video" : "img"), clip
    ? { muted: true, loop: true, playsInline: true, preload: "auto", ariaLabel: "The event's clip" }
    : { alt: "The frame" });
  await new Promise((resolve, reject) => {
    element.addEventListener(clip ? "loadeddata" : "load", resolve);
    element.addEventListener("error", () => reject(new Error("This browser cannot show it.")));
    element.src = URL.createObjectURL(blob);
  });
  return element;
}

function load(token) {
  if (!loads.has(token)) {
    const loading = fetchMedia(token);
    loading.catch(() => loads.get(token) === loading && loads.delete(token));
    loads.set(token, loading);
  }
  return loads.get(token);
}

async function loadAhead() {
  const from = place, coming = [];
  for (let at = next(from); at < sheet.items.length && coming.length < LOADED_AHEAD && !coming.includes(at); at = next(at)) coming.push(at);
  const near = sheet.items.slice(Math.max(0, from - KEPT_BEHIND), from + 2);
  const wanted = new Set([...near, ...coming.map((at) => sheet.items[at])].map((item) => item.token));
  for (const [token, loading] of loads) {
    if (wanted.has(token)) continue;
    loads.delete(token);
    loading.then((element) => { URL.revokeObjectURL(element.src); element.removeAttribute("src"); element.load?.(); }, () => {});
  }
  // One at a time, so that the very next one never waits for those after it.
  for (const at of coming) if (place === from) await load(sheet.items[at].token).catch(() => {});
}

const video = () => $("media").querySelector("video");
const play = () => video()?.play().catch(() => {}); // Moving on interrupts it.

function hold(time) {
  const clip = video();
  if (!clip) return;
  clip.pause();
  clip.currentTime = (time(clip.currentTime) + clip.duration) % clip.duration;
}

// Moving about

function next(from) {
  const open = (item) => !item.answer;
  const later = sheet.items.findIndex((item, at) => at > from && open(item));
  const any = later < 0 ? sheet.items.findIndex(open) : later;
  return any < 0 ? sheet.items.length : any;
}

function draw() {
  const item = sheet.items[place], total = sheet.items.length;
  const answered = sheet.items.filter((each) => each.answer).length;
  Object.assign($("progress"), { max: total, value: answered });
  $("count").textContent = `${answered} of ${total} answered`;
  $("place").textContent = item ? `Item ${place + 1}` : "";
  $("back").disabled = place === 0;
  $("forward").disabled = !item;
  $("undo").disabled = !steps.length;
  for (const button of buttons) {
    const votes = item?.originals.filter((choice) => choice === button.dataset.choice).length;
    button.disabled = !item;
    button.ariaPressed = item?.answer === button.dataset.choice;
    button.querySelector(".votes").textContent = votes ? `${votes} of ${item.originals.length}` : "";
  }
}

async function show(at) {
  const item = sheet.items[at];
  place = at;
  ready = false;
  delete $("screen").dataset.ready;
  $("media").replaceChildren();
  $("end").hidden = Boolean(item);
  $("loading").hidden = !item;
  if (!unsent.length || sending) clearTrouble();
  draw();
  if (!item) return $("hand-in").focus();
  try {
    const element = await load(item.token);
    if (sheet.items[place] !== item) return;
    $("media").replaceChildren(element);
    $("loading").hidden = ready = true;
    $("screen").dataset.ready = item.token;
    if (video()) video().currentTime = 0;
    play();
    loadAhead();
  } catch (error) {
    if (sheet.items[place] !== item) return;
    const gone = error.status === 404;
    trouble(gone ? new Error("This item cannot be shown.") : error, () => show(at));
    $("leave-out").hidden = !gone;
  }
}

function forward() {
  if (place < sheet.items.length) show(place + 1 < sheet.items.length ? place + 1 : next(-1));
}

// Answering

function set(at, choice) {
  sheet.items[at].answer = choice;
  unsent.push([`items/${sheet.items[at].token}/answer/`, { choice, consensus: sheet.consensus }]);
  if (sheet.consensus) sheet.revision += 1;
  send();
}

function send() {
  sending ??= (async () => {
    while (unsent.length) {
      await call(...unsent[0]);
      unsent.shift();
    }
  })().catch((error) => {
    error.message += ` ${unsent.length} of your answers ${unsent.length > 1 ? "are" : "is"} not saved yet.`;
    trouble(error, () => { send(); show(place); });
  }).finally(() => { sending = null; });
}

function say(text, choice) {
  $("last").textContent = text;
  $("last").className = choice === "lesion" ? "lesion" : "";
}

function answer(choice) {
  if (!ready || retry) return; // Nothing is answered unseen.
  const before = sheet.items[place].answer;
  if (choice !== before) {
    steps.push([place, before]);
    set(place, choice);
  }
  say(`Item ${place + 1}: ${sheet.choices[choice]}.${choice === "lesion" ? " The officer is being told." : ""}`, choice);
  show(next(place));
}

function undo() {
  if (!steps.length || (retry && unsent.length)) return;
  const [at, before] = steps.pop();
  say(`Item ${at + 1}: took back “${sheet.choices[sheet.items[at].answer]}”.`);
  set(at, before);
  show(at);
}

async function finish(path, body, then) {
  await sending;
  if (!unsent.length) await call(path, body).then(then, (error) => trouble(error, () => show(place)));
}

function trouble(error, again) {
  retry = again;
  $("cause").textContent = error.message;
  $("trouble").hidden = false;
  $("end").hidden = $("leave-out").hidden = true;
  $("reload").hidden = !error.status || error.status >= 500;
  $("retry").focus();
}

function clearTrouble() {
  retry = null;
  $("trouble").hidden = true;
}

async function start() {
  try {
    sheet = await (await call("")).json();
    show(next(-1));
  } catch (error) {
    trouble(error, start);
  }
}

// Keys and buttons

const back = () => place > 0 && show(place - 1);
const keys = {
  arrowleft: back,
  arrowright: forward,
  backspace: undo,
  z: undo,
  " ": () => (video()?.paused ? play() : video()?.pause()),
  k: () => hold(() => 0),
  ",": () => hold((now) => now - FRAME_S),
  ".": () => hold((now) => now + FRAME_S),
};
for (const button of buttons) {
  keys[button.getAttribute("aria-keyshortcuts").toLowerCase()] = () => answer(button.dataset.choice);
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // After a click, Space must pause the clip and not answer again.
    answer(button.dataset.choice);
  });
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), control = event.ctrlKey || event.metaKey;
  const pressesButton = key === " " && event.target.matches("button:enabled");
  if (!sheet || !Object.hasOwn(keys, key) || event.altKey || (control && key !== "z") || pressesButton) return;
  event.preventDefault();
  if (!event.repeat || ",.".includes(key)) keys[key](); // A key held down must not answer item after item.
});
window.addEventListener("beforeunload", (event) => unsent.length && event.preventDefault());

const reload = () => { unsent.length = 0; location.reload(); };
const clicks = {
  back, forward, undo, reload,
  retry: () => { const again = retry; clearTrouble(); again(); },
  "leave-out": () => finish(`items/${sheet.items[place].token}/leave-out/`, {}, reload),
  "hand-in": () => finish("hand-in/", { consensus: sheet.consensus, revision: sheet.revision }, () => location.assign(home)),
};
for (const [id, act] of Object.entries(clicks)) $(id).addEventListener("click", act);
start();
