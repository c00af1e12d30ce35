// The choice of languages, the two boxes, and the form for a correction.
const PAUSE = 600;
const MOST_UNDONE = 20;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
// `result` is the translation on show. Each of its `parts` is a sentence's versions, the chosen one first.
let { result, undone = [], correction } = kept("state") ?? {};
let timer, pending;
let sentence = 0;

const question = () => ({ q: $("text").value, source: $("source").value, target: $("target").value });
const isAsked = (asked) => Object.entries(question()).every(([name, value]) => asked?.[name] === value);
const translation = () => (result?.parts ?? []).map(([text]) => text).join("");
const sourceCode = () => ($("source").value === "auto" ? result?.detected : $("source").value);
const save = () => keep("state", { asked: question(), result, undone, correction });

// An Arabic sentence may begin with a Latin name, so its first letter does not decide its direction.
function setLanguage(element, code, text) {
  const letters = text.slice(0, 1000).match(/\p{L}/gu) ?? [];
  const share = languages.get(code)?.direction === "rtl" ? 0 : 0.5;
  element.lang = (text && code) || "";
  element.dir = letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > share * letters.length ? "rtl" : "ltr";
}

function fill(select, codes, wanted) {
  const options = codes.map((code) => {
    const { name, native } = languages.get(code);
    return new Option(native && native.toLowerCase() !== name.toLowerCase() ? `${name} · ${native}` : name, code);
  });
  select.replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
  select.value = wanted.find((code) => codes.includes(code)) ?? options[0].value;
}

function chooseLanguages(source, target) {
  const sources = settings.languages.filter(({ targets }) => targets.length);
  fill($("source"), sources.map(({ code }) => code), [source, settings.opening.source]);
  if (sources.length > 1) {
    $("source").prepend(new Option("Detect language", "auto", false, source === "auto"));
  }
  const targets = languages.get($("source").value)?.targets ?? sources.flatMap(({ targets }) => targets);
  fill($("target"), [...new Set(targets)], [target, settings.opening.target, settings.opening.source]);
  // The address keeps the choice, so that it can be bookmarked and passed on.
  history.replaceState(null, "", `#${$("source").value}:${$("target").value}`);
  show($("notice"));
  translate();
}

function nameOf(code) {
  try {
    return languages.get(code)?.name ?? new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return `“${code.slice(0, 30)}”`;
  }
}

function followAddress(before = {}) {
  const spelled = location.hash.slice(1).toLowerCase().replaceAll("_", "-").split(/:|%3a/);
  const [source, target] = spelled.map((own) => [...languages.keys()].find((code) => code.toLowerCase() === own) ?? own);
  chooseLanguages(source || before.source, target || before.target);
  const now = question();
  if ((source && source !== "auto" && source !== now.source) || (target && target !== now.target)) {
    const named = (from, to) => [from && from !== "auto" && `from ${nameOf(from)}`, to && `into ${nameOf(to)}`].filter(Boolean).join(" ");
    show($("notice"), `There is no translation ${named(source, target)} here. This page now translates ${named(now.source, now.target)}.`);
  }
}

function updateControls() {
  const { q, source, target } = question();
  const from = sourceCode();
  $("swap").disabled = !languages.get(target).targets.includes(from);
  const why = from ? `there is no translation from ${nameOf(target)} into ${nameOf(from)} here` : "the text's language is not known yet";
  show($("no-swap"), $("swap").disabled && `The languages cannot be swapped: ${why}.`);
  const via = languages.get(from)?.via[target];
  show($("via"), via && `${nameOf(from)} is translated into ${nameOf(via)} first, and from there into ${nameOf(target)}, so mistakes can add up.`);
  show($("zero-shot"), languages.get(from)?.zeroShot.includes(target) && `This direction is zero-shot: the model was not trained on translations from ${nameOf(from)} into ${nameOf(target)}.`);
  $("clear").hidden = !q;
  $("undo").hidden = !undone.length;
  $("detected").textContent = source === "auto" && from ? `This looks like ${nameOf(from)}.` : "";
  setLanguage($("text"), from, q);
  save();
}

function showResult() {
  const [text, parts] = [translation(), result?.parts ?? []];
  const choices = parts.filter((versions) => versions.length > 1);
  sentence = choices.length ? (sentence + choices.length) % choices.length : 0;
  const versions = choices[sentence] ?? [];
  const spans = new DocumentFragment();
  for (const own of parts) {
    const span = spans.appendChild(make("span", { textContent: own[0], className: own === versions && choices.length > 1 ? "chosen" : "" }));
    // A click that ends a selection must leave it alone.
    span.onclick = () => own.length > 1 && getSelection().isCollapsed && showSentence(choices.indexOf(own));
  }
  $("translation").replaceChildren(spans);
  setLanguage($("translation"), result?.target, text);
  const buttons = versions.slice(1).map((other, index) => {
    const button = make("button", { type: "button", textContent: other });
    setLanguage(button, result.target, other);
    button.onclick = () => {
      [versions[0], versions[index + 1]] = [other, versions[0]];
      showResult();
      $("alternatives").children[index].focus();
    };
    return button;
  });
  $("alternatives").replaceChildren(...buttons);
  $("others").hidden = !buttons.length;
  $("which").textContent = `Other ways to say ${choices.length > 1 ? `the marked sentence (${sentence + 1} of ${choices.length})` : "it"}`;
  $("previous").hidden = $("next").hidden = choices.length < 2;
  showWarnings($("warnings"), result?.warnings);
  show($("copy"), text && "Copy");
  if ($("correct")) $("correct").hidden = !text;
  updateControls();
}

function showSentence(index) {
  sentence = index;
  showResult();
}

function showWork(isBusy, problem) {
  $("answer").ariaBusy = isBusy;
  $("working").textContent = isBusy ? "Translating…" : "";
  show($("problem"), problem);
}

// Resolves to whether the translation on show is then that of the text in the box.
async function translate() {
  clearTimeout(timer);
  if (!isAsked(pending)) {
    pending?.request.abort();
    pending = undefined;
    showWork(false);
    if (isAsked(result)) showResult();
    else {
      const own = (pending = { ...question(), request: new AbortController() });
      own.done = ask(own);
    }
  }
  await pending?.done;
  return isAsked(result);
}

async function ask(own) {
  const { q, source, target, request } = own;
  let found, problem;
  updateControls();
  if ([...q].length > settings.charLimit) {
    problem = `This text is too long. Translate at most ${settings.charLimit.toLocaleString("en")} characters at a time.`;
  } else if (q.trim()) {
    showWork(true);
    try {
      const { parts, warnings, detectedLanguage } = await post("translate", { q, source, target, alternatives: 3 }, request);
      found = { q, source, target, parts, warnings, detected: detectedLanguage?.language };
    } catch (error) {
      problem = error.message;
    }
  }
  if (pending !== own) return;
  [pending, result] = [undefined, found];
  showWork(false, problem);
  showSentence(0);
}

// Puts another text in the box, in a way that Undo takes back.
function replaceText(q, source, target) {
  undone = [...undone, { asked: question(), result, became: { q, source, target } }].slice(-MOST_UNDONE);
  $("text").value = q;
  chooseLanguages(source, target);
}

function undo() {
  const last = undone.pop();
  // What was typed since then is not lost either: it comes back after the older texts.
  if ($("text").value.trim() && $("text").value !== last.became.q) undone.unshift({ asked: question(), result, became: {} });
  [$("text").value, result] = [last.asked.q, last.result];
  chooseLanguages(last.asked.source, last.asked.target);
  $("text").focus();
}

let isSwapping = false;
$("swap").onclick = async () => {
  const last = undone.at(-1);
  if (isAsked(last?.became) && last.became.target !== last.asked.target) return undo();
  // A second press while the first waits takes it back.
  if (!(isSwapping = !isSwapping)) return;
  const asked = question();
  const isTranslated = await translate();
  if (isSwapping && isAsked(asked) && !$("swap").disabled) replaceText(isTranslated ? translation() : asked.q, asked.target, sourceCode());
  isSwapping = false;
};
$("clear").onclick = () => {
  replaceText("", $("source").value, $("target").value);
  $("text").focus();
};
$("undo").onclick = undo;
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
  if (isUndo && undone.at(-1)?.became.q === $("text").value && !event.target.matches("input, #better")) {
    event.preventDefault();
    undo();
  }
});
$("source").onchange = () => {
  // Choosing the target as the source means the way back.
  const { source, target } = question();
  chooseLanguages(source, source === target ? location.hash.slice(1).split(":")[0] : target);
};
$("target").onchange = () => chooseLanguages($("source").value, $("target").value);
$("translate").onclick = () => {
  // The server may have another model by now.
  delete result?.q;
  translate();
};
$("text").oninput = () => {
  updateControls();
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE);
};
$("previous").onclick = () => showSentence(sentence - 1);
$("next").onclick = () => showSentence(sentence + 1);
$("copy").onclick = async () => {
  if (!(await translate())) return;
  // The clipboard API exists only on HTTPS and localhost, which a phone on the same network is not.
  getSelection().selectAllChildren($("translation"));
  const isCopied = document.execCommand("copy") || (await navigator.clipboard?.writeText(translation()).then(() => true, () => false));
  show($("copy"), isCopied ? "Copied" : "Press again to copy");
};
addEventListener("copy", (event) => {
  const selection = getSelection();
  if (selection.isCollapsed || ![selection.anchorNode, selection.focusNode].every((node) => $("translation").contains(node))) return;
  event.clipboardData.setData("text/plain", selection.getRangeAt(0).toString());
  event.preventDefault();
});
$("key")?.addEventListener("change", translate);
addEventListener("hashchange", () => followAddress(question()));

// The form keeps its own source text, so that the boxes above may change meanwhile.
function showCorrection(draft, thanks) {
  correction = draft;
  $("correction").hidden = !draft;
  $("original").textContent = draft?.q ?? "";
  $("better").value = draft?.s ?? "";
  setLanguage($("better"), draft?.target, $("better").value);
  show($("not-sent"));
  show($("thanks"), thanks);
  save();
}

const { asked: before } = kept("state") ?? {};
$("text").value = before?.q ?? $("text").value;
followAddress(before);

if ($("correction")) {
  $("correct").onclick = async () => {
    const isBegun = correction && correction.s !== correction.offered;
    if (!isBegun && (await translate())) showCorrection({ ...question(), source: sourceCode(), s: translation(), offered: translation() });
    $("better").focus();
  };
  $("better").oninput = () => {
    correction.s = $("better").value;
    save();
  };
  $("cancel").onclick = () => showCorrection();
  $("correction").onsubmit = async (event) => {
    event.preventDefault();
    const { offered, ...fields } = correction;
    $("send").disabled = $("better").readOnly = true;
    await post("suggest", fields).then(
      () => showCorrection(undefined, "Thank you. Your correction has been stored."),
      (error) => show($("not-sent"), error.message),
    );
    $("send").disabled = $("better").readOnly = false;
  };
  showCorrection(correction);
}
