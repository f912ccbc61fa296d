// Keeps the page current and sends decisions. An update never moves or replaces a card:
// new ones go at the end, and one that has ended keeps its place and its size until the person clears it.

/** @typedef {{tone: string, text: string}} Notice */
/** @typedef {{waiting: number, unknown: number, entries: number, version: string, problem: string, ledger: Notice}} State */

const LOST = "The connection to the console is lost, so this page may be out of date. Trying again…";
const REPLACED = "The console was started again, and has a new address. Open the one that it has printed.";
const SILENCE_MS = 12_000;
// A card that has just come under the pointer takes no click that was meant for something else.
const ARMING_MS = 700;

const cards = document.getElementById("cards");
const page = document.body.dataset;
let isOffline = false;
let isUpdating = false;
let latestVersion = page.version;
let silence = setTimeout(showConnection, SILENCE_MS, LOST);

/** @returns {HTMLElement[]} */
const openCards = () => [...document.querySelectorAll(".card:not(.ended)")];

/** @param {Element} element @param {string} text */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text; // a screen reader would say it again
}

function enableButtons() {
  for (const buttons of document.querySelectorAll(".actions fieldset")) {
    buttons.disabled = isOffline || buttons.closest(".ended, .sending, .arming") !== null;
  }
}

/** @param {HTMLElement} card */
function arm(card) {
  card.classList.add("arming");
  enableButtons();
  setTimeout(() => {
    card.classList.remove("arming");
    enableButtons();
  }, ARMING_MS);
}

/** @param {string} problem is empty if all is well. */
function showConnection(problem) {
  isOffline = problem !== "";
  setText(document.getElementById("connection"), problem);
  if (isOffline) document.title = `(offline) ${page.title}`;
  enableButtons();
}

/** @param {HTMLElement} card @param {Notice} outcome */
function end(card, outcome) {
  card.classList.add("ended");
  card.querySelector(".outcome").className = `outcome ${outcome.tone}`;
  card.querySelector(".outcome p").textContent = outcome.text;
  card.querySelectorAll("textarea").forEach((reason) => (reason.readOnly = true));
  card.querySelectorAll("input").forEach((choice) => (choice.disabled = true));
  enableButtons();
}

async function updateCards() {
  const version = latestVersion;
  const query = new URLSearchParams(location.search);
  const known = openCards();
  known.forEach((card) => query.append("id", card.dataset.id));
  const response = await fetch(`${cards.dataset.changes}?${query}`);
  const changes = await response.json();
  if (!response.ok) throw new Error(changes.problem);
  for (const card of known.filter((card) => card.dataset.id in changes.ended && !card.matches(".ended"))) {
    if (card.matches(".unseen")) card.remove();
    else end(card, changes.ended[card.dataset.id]);
  }
  const count = cards.children.length;
  cards.insertAdjacentHTML("beforeend", changes.added);
  for (const card of [...cards.children].slice(count)) {
    card.classList.toggle("unseen", document.hidden);
    arm(card);
    document.getElementById("announcer").textContent = `New: ${card.querySelector("h2").textContent}`;
  }
  document.getElementById("more").hidden = changes.others === 0;
  document.querySelector("#more span").textContent = changes.others;
  page.version = version;
}

/** @param {State | {problem: string}} state */
async function show(state) {
  clearTimeout(silence);
  showConnection(state.problem);
  if (state.problem) return;
  silence = setTimeout(showConnection, SILENCE_MS, LOST);
  document.title = state.waiting ? `(${state.waiting}) ${page.title}` : page.title;
  for (const name of ["waiting", "unknown"]) {
    setText(document.getElementById(`${name}-count`), state[name] > 99 ? "99+" : String(state[name] || ""));
  }
  document.getElementById("newer")?.classList.toggle("due", state.entries > Number(page.entries));
  const ledger = document.getElementById("ledger");
  if (ledger && state.ledger.text) {
    ledger.className = state.ledger.tone;
    setText(ledger, state.ledger.text);
  }
  latestVersion = state.version;
  if (!cards || isUpdating) return;
  isUpdating = true;
  try {
    while (page.version !== latestVersion) await updateCards();
  } catch {
    showConnection(LOST); // the state comes again in a few seconds, and with it another try
  }
  isUpdating = false;
}

cards?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const card = form.closest(".card");
  const problem = form.querySelector(".problem");
  const body = new URLSearchParams([...new FormData(form), ["id", card.dataset.id]]);
  problem.textContent = "";
  card.classList.add("sending");
  enableButtons();
  try {
    const response = await fetch(event.submitter.getAttribute("formaction") ?? form.action, { method: "POST", body });
    const answer = await response.json();
    if (response.ok) {
      end(card, answer);
      card.querySelector(".outcome p").focus({ preventScroll: true });
    } else {
      problem.textContent = answer.problem;
    }
  } catch {
    problem.textContent = "The console did not answer. If your decision arrived, this card will say so once the connection is back.";
  }
  card.classList.remove("sending");
  enableButtons();
});

cards?.addEventListener("click", (event) => {
  const card = event.target.closest(".dismiss")?.closest(".card");
  if (!card || event.detail > 1) return; // the second half of a double click was meant for the button that was here
  const neighbour = card.nextElementSibling ?? card.previousElementSibling;
  card.remove();
  openCards().forEach(arm);
  neighbour?.focus();
});

// While nobody looks, ended cards can go. One with a reason that was never sent stays.
document.addEventListener("visibilitychange", () => {
  for (const card of document.querySelectorAll(".card")) {
    card.classList.remove("unseen");
    const hasUnsentReason = card.querySelector("textarea")?.value && card.querySelector(".outcome.caution, .outcome.neutral");
    if (document.hidden && card.matches(".ended") && !hasUnsentReason) card.remove();
  }
  openCards().forEach(arm);
});

// A browser opens only six connections to one server, so one tab holds the stream and tells the others.
const events = new URL("events", location.href).href;
const tabs = new BroadcastChannel(events);
tabs.onmessage = (message) => show(message.data);
navigator.locks.request(events, () => {
  /** @param {State | {problem: string}} state */
  const share = (state) => {
    tabs.postMessage(state);
    show(state);
  };
  const stream = new EventSource(events);
  stream.onmessage = (message) => share(JSON.parse(message.data));
  stream.onerror = () => share({ problem: stream.readyState === EventSource.CLOSED ? REPLACED : LOST });
  return new Promise(() => undefined); // holds the lock until the tab closes
});
