// Keeps a page current, and answers without leaving it. A browser without scripts gets plain forms.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

const main = $("main");
const list = $("#cards");
const TOUCH = !matchMedia("(hover: hover)").matches;
const SETTLING = 800; // ms for which a button ignores the pointer after it has appeared or moved
const LINGER = 1500; // ms for which an ended card says how it ended

// A session is bound to this key, which unlike its cookie is never sent to another port of the host.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "post") return;
  localStorage.browser ??= crypto.getRandomValues(new Uint32Array(8)).join("-");
  formData.set("browser", localStorage.browser);
});

// Nothing may move under the pointer, and what does move cannot be pressed by accident.

function rearrange(change) {
  const place = (button) => JSON.stringify(button.getBoundingClientRect());
  const before = new Map($$("main button").map((button) => [button, place(button)]));
  change();
  for (const button of $$("main button").filter((it) => before.get(it) !== place(it))) {
    button.classList.add("settling");
    clearTimeout(button.settled);
    button.settled = setTimeout(() => button.classList.remove("settling"), SETTLING);
  }
}

function inUse(area) {
  const pointing = !TOUCH && (list?.matches(":hover") || $("form:hover", area));
  return Boolean(pointing || $(":is(textarea, input, select):focus", area));
}

// Cards

function show({ number, status, state }) {
  const card = $(`#request-${number}`);
  if (!card || (status === "pending" && card.dataset.status !== "pending")) return;
  rearrange(() => {
    if (status !== "pending" && card.dataset.status === "pending") {
      if (list) card.style.minHeight = `${card.getBoundingClientRect().height}px`;
      card.endedAt = performance.now();
      closeAnswer(card);
    }
    card.dataset.status = status;
    $(".state", card).innerHTML = state.trim();
  });
}

// Someone who is typing a reason may not look up. Their keys must stay in the field, where they do nothing.
function closeAnswer(card) {
  const draft = $("textarea", card);
  if (!draft || !(draft.value || draft === document.activeElement)) return removeAnswer(card);
  if (document.activeElement.matches(`#${card.id} button`)) draft.focus({ preventScroll: true });
  draft.readOnly = true;
  $$(".actions, .reason button", card).forEach((it) => it.remove());
  $(".unsent", card).hidden = Boolean(card.ariaBusy);
}

function removeAnswer(card) {
  if (card.contains(document.activeElement)) card.focus({ preventScroll: true });
  $(".answer", card)?.remove();
}

let resumeAt; // where `j` goes on, once the card that had the focus is gone

function clearEnded() {
  for (const card of $$("#cards .card").filter((it) => performance.now() - it.endedAt > LINGER)) {
    // On a scrolled page, the cards above it may move too. A finger gives no warning of where it will land.
    const others = $(`${scrollY ? "#cards" : `#${card.id} ~`} [data-status="pending"]`);
    const wouldMove = others && card.getBoundingClientRect().top < innerHeight && !document.hidden;
    if ((wouldMove && (TOUCH || inUse(list))) || card.ariaBusy || $(".problem:not(:empty), textarea", card)) continue;
    // The focus never moves to a waiting card by itself: the next keys were not meant for that card.
    if (card === resumeAt || card.contains(document.activeElement)) resumeAt = card.nextElementSibling;
    if (card.contains(document.activeElement)) main.focus({ preventScroll: true });
    rearrange(() => card.remove());
  }
}

function countDown() {
  for (const clock of $$("[data-left]")) {
    clock.deadline ??= Date.now() + clock.dataset.left * 1000;
    const left = Math.max((clock.deadline - Date.now()) / 1000, 0);
    const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, it]) => left >= 2 * it) ?? ["second", 1];
    const text = Math.round(left / size).toLocaleString(document.documentElement.lang, { style: "unit", unit });
    if (clock.textContent !== text) clock.textContent = text;
    clock.parentElement.classList.toggle("bad", left < 60);
  }
}

function toggleReason(card) {
  const opener = $("[aria-expanded]", card);
  const open = opener.ariaExpanded !== "true";
  opener.ariaExpanded = String(open);
  (open ? $("textarea", card) : opener).focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".card [aria-expanded]")) toggleReason(target.closest(".card"));
  if (target.matches(".unsent button")) rearrange(() => removeAnswer(target.closest(".card")));
});

document.addEventListener("submit", async (event) => {
  const [form, card] = [event.target, event.target.closest(".card")];
  if (!card) return;
  event.preventDefault();
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  const problem = $(".problem", card);
  let refusal = "";
  try {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    const options = { method: "POST", body, headers: { Accept: "application/json" }, signal: AbortSignal.timeout(15000) };
    const response = await fetch(form.getAttribute("action"), options);
    if (response.ok) show({ number: card.dataset.number, ...(await response.json()) });
    else refusal = $("[role=alert]", parse(await response.text())).textContent;
  } catch {
    refusal = problem.dataset.unreachable;
  }
  card.ariaBusy = null;
  // A card with a refusal stays even once it has ended: the person must learn that their answer did not count.
  rearrange(() => {
    problem.textContent = refusal;
    if (card.endedAt && !refusal) removeAnswer(card);
    else if (card.endedAt && $(".unsent", card)) $(".unsent", card).hidden = false;
    if (refusal) $("footer", card).append(problem);
  });
});

// A letter only moves the focus, and it takes Enter to answer. Any other character, the space included, shows
// that the person is typing words, and takes the focus off the button that a letter picked.
let picked;

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const card = target.closest(".card");
  if (card && target.matches("textarea:read-write")) {
    if (key === "Escape") toggleReason(card);
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form.requestSubmit();
  }
  if (target.matches("textarea, input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const cards = $$(".card");
  const goal = { j: !card && resumeAt?.isConnected ? resumeAt : cards[cards.indexOf(card) + 1], k: cards[cards.indexOf(card) - 1] }[key];
  const button = card && $$("[data-key]", card).find((it) => it.dataset.key === key);
  if (goal) goal.focus();
  else if (button?.ariaExpanded) toggleReason(card);
  else if (button) (picked = button).focus();
  else if (target === picked && key.length === 1) card.focus();
  else return;
  event.preventDefault();
});

document.addEventListener("focusout", ({ target }) => target === picked && (picked = null));

// The stream

let stream, retry;
let stamp = main.dataset.stamp;

function connect() {
  disconnect();
  const address = new URL(main.dataset.stream, location);
  address.searchParams.set("shown", $$(".card").filter((it) => !list || !it.endedAt).map((it) => it.dataset.number).join(" "));
  stream = new EventSource(address);
  stream.onmessage = ({ data }) => {
    apply(JSON.parse(data));
    // A browser opens six connections to a server at most, so tabs in the background only look in.
    if (document.hidden) disconnect(5000);
  };
  stream.onerror = async () => {
    disconnect(2000);
    const response = await fetch(location, { method: "HEAD" }).catch(() => null);
    if (response?.status === 401) location.reload();
    $("#offline").hidden = Boolean(response?.ok);
  };
}

function disconnect(againIn) {
  stream?.close();
  clearTimeout(retry);
  if (againIn) retry = setTimeout(connect, againIn);
}

function apply(update) {
  $("#offline").hidden = true;
  $("#count").textContent = update.count;
  document.title = (update.count && `(${update.count}) `) + main.dataset.title;
  stamp = update.stamp;
  update.changed.forEach(show);
  if (!list) return;
  $("#more").hidden = !update.more;
  const arrived = update.arrived.map((html) => $(".card", parse(html)));
  rearrange(() => list.append(...arrived.filter((card) => !$(`#${card.id}`))));
  countDown();
}

async function refreshParts() {
  if (stamp === main.dataset.stamp || main.refreshing || document.hidden) return;
  const typed = (area) => $$("input[type=password]", area).some((it) => it.value);
  const free = () => $$("[data-live]").every((area) => !typed(area) && !inUse(area));
  if (!free()) return;
  main.refreshing = true;
  const wanted = stamp;
  const fresh = await fetch(location).then(async (it) => it.ok && parse(await it.text()), () => null);
  main.refreshing = false;
  if (fresh && !free()) return;
  main.dataset.stamp = wanted;
  rearrange(() => {
    for (const area of fresh ? $$("[data-live]") : []) {
      const replacement = fresh.getElementById(area.id);
      if (!area.isEqualNode(replacement)) area.replaceWith(replacement);
    }
  });
}

if (main.dataset.stream) {
  document.addEventListener("visibilitychange", () => (document.hidden ? disconnect(5000) : connect()));
  setInterval(() => [countDown, clearEnded, refreshParts].forEach((step) => step()), 250);
  countDown();
  connect();
}
