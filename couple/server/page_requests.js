// Asks the server, and puts its messages in a visitor's words.
const $ = (id) => document.getElementById(id);
const settings = JSON.parse($("settings").textContent);
const languages = new Map(settings.languages.map((language) => [language.code, language]));
const SHOWN_WARNINGS = 5;
const HEARTBEAT = 10_000;
const UNREACHABLE = "The translator cannot be reached. Check your connection, and try again.";
const PROBLEMS = {
  429: "Many people are translating just now. Please try again in a moment.",
  500: "Something went wrong with this translation. Please try again, or try a shorter text.",
};

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function show(element, text) {
  element.textContent = text ?? "";
  element.hidden = !text;
}

// What is kept lasts as long as the tab. A browser may forbid that, or have no room.
function keep(name, value) {
  try { sessionStorage.setItem(name, JSON.stringify(value)); } catch {}
}

function kept(name) {
  try { return JSON.parse(sessionStorage.getItem(name)); } catch { return null; }
}

// Advice about parameters and commands means nothing to a visitor.
function plain(message) {
  const worded = settings.plainWords.reduce((text, [own, words]) => text.replace(own, words), message);
  return worded
    .replaceAll("`source`", "the language under “From”")
    .replaceAll("`target`", "the language under “To”")
    .replace(/\. [^.]*(`[^`]+`| --\w)[^.]*\./g, ".");
}

function showWarnings(element, warnings = []) {
  const lines = [...new Set(warnings.map(plain))].map((line) => make("p", { textContent: line }));
  const rest = lines.splice(SHOWN_WARNINGS);
  if (rest.length) {
    lines.push(make("details"));
    lines.at(-1).append(make("summary", { textContent: `${rest.length} more` }));
    for (const line of rest) lines.at(-1).append(line);
  }
  element.replaceChildren(...lines);
}

// A translation may take any time, but a server that lives answers `health` at once.
async function watched(path, options, request) {
  let isAlive = true;
  const heartbeat = setInterval(() => {
    if (!isAlive) return request.abort();
    isAlive = false;
    fetch("health", { signal: request.signal, cache: "no-store" }).then(() => (isAlive = true), () => {});
  }, HEARTBEAT);
  try {
    const response = await fetch(path, { ...options, signal: request.signal });
    return [response, await response.blob()];
  } catch {
    throw new Error(UNREACHABLE);
  } finally {
    clearInterval(heartbeat);
  }
}

// Throws a sentence for the visitor, with `isKey` or else the server's own `reason`.
async function post(path, fields, request = new AbortController()) {
  const refusal = (message, facts) => Object.assign(new Error(message), facts);
  const key = $("key")?.value.trim();
  if (key === "") throw refusal("Enter the access key at the top of the page first.", { isKey: true });
  const body = new FormData();
  for (const [name, value] of Object.entries({ api_key: key ?? "", details: true, ...fields })) body.set(name, value);
  // A multipart form would turn each line break into two characters.
  const [response, content] = await watched(path, { method: "POST", body: fields.file ? body : new URLSearchParams(body) }, request);
  const answer = await content.text().then(JSON.parse).catch(() => undefined);
  if (!answer) throw new Error(UNREACHABLE);
  if (response.ok) return answer;
  if (answer.error === "Invalid API key") throw refusal("That access key is not right. Check it, and try again.", { isKey: true });
  if (PROBLEMS[response.status]) throw new Error(PROBLEMS[response.status]);
  const reason = String(answer.error).replace(/^Invalid request: (.)/, (_, first) => first.toUpperCase());
  throw refusal(plain(reason), { reason: response.status === 400 || response.status === 413 ? reason : undefined });
}

if ($("key")) {
  $("key").value = kept("key") ?? "";
  $("key").oninput = () => keep("key", $("key").value);
}
