// Keeps the page that the server drew up to date. It is sent in one module with usher.js, and so imports nothing.

/**
 * @type {{room: string, base: string, title: string, next: string, reload: boolean, reloadInOutage: boolean,
 *   joined: boolean, cookieUntried: boolean, after: number, start: number, texts: Record<string, string>}}
 */
const config = JSON.parse(part("config").textContent ?? "");
const { texts } = config;
const root = part("status");
const announceEveryMillis = 60000;

let furthest = config.start;
let turnCameWhileHidden = false;
let announcedNews = news();
let announcedPlace = placeInWords();
let announcedAt = Date.now();

/** @param {string} name */
function part(name) {
  return /** @type {HTMLElement} */ (document.getElementById(`usher-${name}`));
}

/** Leaves unchanged text alone, so that a screen reader keeps its place. @param {string} name @param {string} text */
function write(name, text) {
  if (part(name).textContent !== text) part(name).textContent = text;
  part(name).hidden = text === "";
}

/** Agrees with etaInWords in words.go. @param {Ticket} ticket */
function etaInWords({ eta_low_seconds: low, eta_high_seconds: high }) {
  if (low == null || high == null) return texts["eta.unknown"];
  if (high <= 60) return texts["eta.soon"];
  const [unit, seconds] = high <= 3 * 3600 ? ["minutes", 60] : high <= 3 * 86400 ? ["hours", 3600] : ["days", 86400];
  const from = Math.floor(low / seconds);
  const to = Math.max(Math.ceil(high / seconds), from + 1);
  return texts[from === 0 ? "eta.under" : "eta.range"].replace("{low}", `${from}`).replace("{high}", `${to}`).replace("{unit}", texts[unit]);
}

/** @param {string} state @param {string} [detail] */
function showState(state, detail = state) {
  root.dataset.state = state;
  write("heading", texts[`${state}.heading`]);
  write("detail", texts[`${detail}.detail`] ?? "");
  const over = ["ended", "cookies", "signin"].includes(state);
  if (over || state === "turn") part("place").hidden = part("notes").hidden = part("notice").hidden = true;
  const label = state === "ended" ? texts.rejoin : over ? texts.retry : "";
  write("retry", label);
  part("continue").hidden = state !== "turn" || !(config.next || config.reload);
  if (state === "turn" && part("continue").hidden) write("detail", texts["turn.nowhere"]);
  offerNotification();

  turnCameWhileHidden = document.hidden && !over && (turnCameWhileHidden || state === "turn");
  if (turnCameWhileHidden) return setTitle(texts["turn.heading"]);
  setTitle(state === "waiting" ? texts.tab.replace("{position}", part("position").textContent ?? "") : texts[`${state}.heading`]);
}

/** @param {string} text */
function setTitle(text) {
  document.title = `${text} · ${config.title}`;
}

/** @param {Ticket} ticket */
function showTicket(ticket) {
  config.cookieUntried = !config.joined;
  config.joined = true;
  write("message", ticket.message);
  if (ticket.state === "ended") {
    showState("ended", ticket.reason);
  } else if (ticket.state === "active") {
    if (document.hidden && !turnCameWhileHidden) notify();
    showState("turn");
  } else {
    const position = ticket.position ?? 1;
    furthest = Math.max(furthest, position);
    write("position", position.toLocaleString(document.documentElement.lang));
    write("eta", etaInWords(ticket));
    /** @type {HTMLProgressElement} */ (part("progress")).value = Math.floor((100 * (furthest - position + 1)) / (furthest + 1));
    part("place").hidden = part("notes").hidden = false;
    showState(ticket.room_status === "paused" || ticket.room_status === "closed" ? ticket.room_status : "waiting");
  }
  announce();
}

/** Agrees with stateOf in status.go. @param {UsherError} error */
function showError(error) {
  if (config.reloadInOutage && error.code === "unavailable") setTimeout(goOn, 1000 * error.retryAfter);
  if (error.code === "ticket_not_found") {
    config.cookieUntried ? showState("cookies") : showState("ended", "lost");
  } else {
    showState({ room_closed: "shut", room_not_found: "shut", room_full: "full", user_required: "signin" }[error.code] ?? (error.transient ? "reconnecting" : "ended"));
  }
  announce();
}

function news() {
  return ["heading", "detail", "message"].map((name) => part(name).textContent).join(" ");
}

function placeInWords() {
  return part("place").hidden ? "" : `${texts.position}: ${part("position").textContent}. ${texts.eta}: ${part("eta").textContent}.`;
}

/** Tells a screen reader of a new state or message at once, and of a new place once a minute at most. */
function announce() {
  const changed = news() !== announcedNews;
  if (!changed && (placeInWords() === announcedPlace || Date.now() - announcedAt < announceEveryMillis)) return;
  [announcedNews, announcedPlace, announcedAt] = [news(), placeInWords(), Date.now()];
  part("live").textContent = changed ? `${texts[`${root.dataset.state}.heading`]}. ${part("detail").textContent} ${part("message").textContent} ${announcedPlace}` : announcedPlace;
}

let wantsNotification = false;

function offerNotification() {
  const possible = isSecureContext && "Notification" in window && Notification.permission !== "denied";
  part("notify").hidden = !possible || part("place").hidden;
  part("notify").setAttribute("aria-pressed", `${wantsNotification}`);
}

function notify() {
  try {
    if (wantsNotification) new Notification(texts["turn.heading"], { body: config.title, tag: config.room }).onclick = () => focus();
  } catch {
    // Chrome on Android allows notifications only from a service worker. The title still changes.
  }
}

function goOn() {
  if (config.reload) location.reload();
  else if (config.next) location.replace(config.next);
}

part("notify").addEventListener("click", async () => {
  wantsNotification = !wantsNotification && (await Notification.requestPermission()) === "granted";
  offerNotification();
});
offerNotification();

new WaitingRoom(config.room, { base: config.base })
  .wait({ joined: config.joined, after: config.after, onTicket: showTicket, onError: showError })
  .then((ticket) => ticket.state === "active" && goOn(), showError);
