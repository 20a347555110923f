// Every page works without this. It keeps a page up to date, and redraws a plan as options change.

const POLL_MS = 1000;
const PATIENCE_MS = 15000;
const FIELDS = "input:not([type=hidden]), textarea";
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

const content = document.getElementById("content");
const offline = document.getElementById("offline");
const refused = document.getElementById("refused");
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
// As the server sent each region, since this script then changes what is in it.
const sent = new WeakMap();

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const seconds = (Date.parse(time.dateTime) - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? UNITS.at(-1);
    if (Number.isFinite(seconds)) {
      time.textContent = relative.format(Math.trunc(seconds / size), unit);
    }
  }
}

/** Puts the new page's regions in the place of ours, keeping the focus and what has been typed. */
function adopt(page, attribute, isBusy = () => false) {
  let isWhole = true;
  for (const region of document.querySelectorAll(`[${attribute}]`)) {
    const fresh = page.querySelector(`[${attribute}="${region.getAttribute(attribute)}"]`);
    if (!fresh || fresh.innerHTML === sent.get(region)) continue;
    if (isBusy(region)) {
      isWhole = false;
      continue;
    }
    const focus = region.contains(document.activeElement) && identity(document.activeElement);
    const typed = [...region.querySelectorAll(FIELDS)];
    const scrolled = region.querySelector("[data-scrolls]")?.scrollLeft;
    sent.set(region, fresh.innerHTML);
    region.replaceChildren(...fresh.childNodes);
    for (const input of region.querySelectorAll(FIELDS)) {
      input.replaceWith(typed.find((old) => identity(old) === identity(input)) ?? input);
    }
    if (scrolled) region.querySelector("[data-scrolls]")?.scrollTo(scrolled, 0);
    for (const each of focus ? region.querySelectorAll(`a, button, summary, ${FIELDS}`) : []) {
      if (identity(each) === focus) each.focus({ preventScroll: true });
    }
  }
  showTimes();
  return isWhole;
}

function identity(element) {
  const value = element.tagName === "BUTTON" && element.value;
  const kind = element.name || element.tagName;
  return [kind, element.getAttribute("href"), value, element.form?.action].join();
}

async function fetched(url, options) {
  const answer = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (answer.status === 401) location.replace(location.href.split("#")[0]);
  if (answer.status >= 500) throw new Error(answer.statusText);
  offline.hidden = true;
  return answer.status === 204
    ? null
    : new DOMParser().parseFromString(await answer.text(), "text/html");
}

function isInUse(region) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(region, true);
  return isSelected || region.querySelector("details[open], [aria-busy], .gate:hover");
}

async function refresh() {
  try {
    const headers = { "X-Drawn-Since": content.dataset.drawnAt };
    const page = document.hidden ? null : await fetched(location.href, { headers });
    const drawnAt = page?.getElementById("content")?.dataset.drawnAt;
    if (drawnAt && adopt(page, "data-live", isInUse)) content.dataset.drawnAt = drawnAt;
    if (drawnAt) document.title = page.title;
    if (page) refused.replaceChildren(...drawnAt ? [] : page.querySelectorAll("[role=alert]"));
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, POLL_MS);
}

/** Until the new plan is shown, the button is off: it must never act on another plan. */
function planAsOptionsChange(form) {
  let latest = 0;
  let pause;
  async function replan(number) {
    try {
      const body = new URLSearchParams(new FormData(form));
      const page = await fetched(form.action, { method: "POST", body });
      if (number !== latest) return;
      history.replaceState(null, "", page.querySelector("[data-address]").dataset.address);
      adopt(page, "data-planned");
      setBusy(form, false);
    } catch {
      offline.hidden = false;
      if (number === latest) pause = setTimeout(replan, POLL_MS, number);
    }
  }
  form.addEventListener("input", ({ target }) => {
    setBusy(form, true);
    clearTimeout(pause);
    const isTyped = !target.matches("select, [type=checkbox]");
    pause = setTimeout(replan, isTyped ? 300 : 0, ++latest);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
}

function setBusy(form, isBusy) {
  if (isBusy) form.setAttribute("aria-busy", "true");
  else form.removeAttribute("aria-busy");
}

/** A field of one line would drop the line breaks of a key or a script, and not say so. */
function keepLines(event, transfer) {
  const field = event.target;
  const text = transfer.getData("text/plain");
  if (!field.matches?.("input[name^='input.']") || !/[\r\n]/.test(text.trim())) return;
  event.preventDefault();
  const { name, required, value, selectionStart, selectionEnd } = field;
  const area = document.createElement("textarea");
  Object.assign(area, { name, required, value, rows: 3, spellcheck: false, autocomplete: "off" });
  area.classList.toggle("secret", field.type === "password");
  area.setRangeText(text, selectionStart, selectionEnd, "end");
  field.replaceWith(area);
  area.focus();
  area.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("paste", (event) => keepLines(event, event.clipboardData));
document.addEventListener("drop", (event) => keepLines(event, event.dataTransfer));
document.addEventListener("submit", (event) => {
  if (event.target.hasAttribute("aria-busy")) event.preventDefault();
  else if (event.target.method === "post") setBusy(event.target, true);
});
// The browser may bring a page back just as it was left.
addEventListener("pageshow", (event) => event.persisted && location.reload());

for (const region of document.querySelectorAll("[data-live], [data-planned]")) {
  sent.set(region, region.innerHTML);
}
for (const form of document.querySelectorAll("[data-submits-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
}
document.querySelectorAll("[data-plans]").forEach(planAsOptionsChange);
for (const canvas of document.querySelectorAll("[data-scrolls]")) {
  const trouble = canvas.querySelector(
    ".wide :is(.has-failed, .has-unknown, .has-waiting_approval)",
  );
  const beyond = trouble &&
    trouble.getBoundingClientRect().right - canvas.getBoundingClientRect().right;
  if (beyond > 0) canvas.scrollLeft = beyond + 48;
}
showTimes();
setInterval(showTimes, POLL_MS);
if (content.dataset.drawnAt) setTimeout(refresh, POLL_MS);
