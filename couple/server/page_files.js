// The documents: each has an entry in the list, and they are translated one after another.
const SAVE_AS = { ".doc": ".docx", ".odt": ".docx", ".rtf": ".docx", ".pages": ".docx", ".xls": ".xlsx", ".ods": ".xlsx", ".numbers": ".xlsx" };
// What to do about the server's reasons whose own remedy needs a command line.
const REMEDIES = [
  [/line (\d+): byte 0x\w+ is not \S+ text/, (line) => `is saved in an old encoding, which shows in line ${line}. Open it, choose “Save As”, and pick UTF-8.`],
  [/already has translations into '([^']*)'/, (code) => `already has translations into ${nameOf(code.replace("_", "-"))}. Choose that language under “To”, or use a file without translations.`],
  [/line (\d+): not valid PO/, (line) => `has a mistake in line ${line}, such as a missing quotation mark. Correct it in a text editor, or export the file again.`],
];
let lastFile = Promise.resolve();
const waitingForKey = new Set();

function checkFile({ name, size }) {
  const extension = name.toLowerCase().match(/\.[^.]*$/)?.[0];
  if (SAVE_AS[extension]) return `cannot be read as ${extension}. Open it, choose “Save As”, and pick ${SAVE_AS[extension]}.`;
  if (extension === ".pdf") return "is a PDF, which cannot be translated here. Use the document that it was made from, or copy its text into the box above.";
  if (!settings.extensions.includes(extension)) {
    $("kinds").open = true;
    return "is not a kind of file that can be translated here. Save it as one of the kinds that are listed below.";
  }
  if (!size) return "is empty. Check that it was saved, and choose it again.";
  if (size > settings.fileLimit * 2 ** 20) return `is larger than the limit of ${settings.fileLimit} MB. Split it, or take its pictures out.`;
}

function explain(name, { message, reason = "" }) {
  for (const [pattern, words] of REMEDIES) {
    if (pattern.test(reason)) return `“${name}” ${words(reason.match(pattern)[1])}`;
  }
  return message.includes(name) ? message : `“${name}”: ${message}`;
}

// The page holds the translation itself, since the server forgets it after a while, or when it restarts.
async function fetchTranslation(address, link) {
  // A relative address also works behind a proxy.
  const [response, content] = await watched(`download_file/${address.split("/").pop()}`, {}, new AbortController());
  if (!response.ok) throw new Error("The server no longer has the translation. Translate the file again.");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").match(/(?:''|")([^"]+)/)[1]);
  link.href = URL.createObjectURL(content);
}

function addFile(file) {
  const entry = $("files").appendChild($("file-entry").content.firstElementChild.cloneNode(true));
  const part = (selector) => entry.querySelector(selector);
  const { source, target } = question();

  async function run() {
    show(part(".progress"), `Translating “${file.name}” into ${nameOf(target)}… A long document takes some minutes. Keep this page open.`);
    const key = $("key")?.value;
    try {
      const answer = await post("translate_file", { file, source, target, column: part("input").value });
      await fetchTranslation(answer.translatedFileUrl, part("a"));
      show(part("a"), `Download “${file.name}” in ${nameOf(target)}`);
      showWarnings(part(".warnings"), answer.warnings);
    } catch (error) {
      if (error.isKey && key !== $("key").value) return run();
      if (error.isKey) waitingForKey.add(start);
      show(part(".problem"), explain(file.name, error));
      part("form").hidden = !error.reason?.includes("`column`");
      part(".again").hidden = Boolean(error.reason);
    }
    show(part(".progress"));
    entry.scrollIntoView({ block: "nearest" });
  }

  function start(event) {
    event?.preventDefault();
    waitingForKey.delete(start);
    part(".problem").hidden = part("form").hidden = part(".again").hidden = true;
    show(part(".progress"), `“${file.name}” is waiting for its turn.`);
    lastFile = lastFile.then(run);
  }

  part("form").onsubmit = part(".again").onclick = start;
  const problem = checkFile(file);
  if (problem) show(part(".problem"), `“${file.name}” ${problem}`);
  else start();
  entry.scrollIntoView({ block: "nearest" });
}

$("key")?.addEventListener("change", () => [...waitingForKey].forEach((start) => start()));
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  [...$("file").files].forEach(addFile);
  $("file").value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") [...event.dataTransfer.files].forEach(addFile);
  });
}
