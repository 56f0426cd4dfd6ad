// Sends the chosen files to the API one at a time. XMLHttpRequest, because fetch reports no upload progress.
const form = document.querySelector("#upload");
const list = document.querySelector("#uploads");
const suffixes = form.dataset.suffixes.split(",");
const warnOnLeaving = (event) => event.preventDefault();

const pathOf = (file) => file.webkitRelativePath || file.name;
// Without its suffix, V0001 sorts before V0001-001.
const stemOf = (file) => pathOf(file).replace(/\.[^.]*$/, "");
const isRecording = (file) => !file.name.startsWith(".") && suffixes.some((end) => file.name.toLowerCase().endsWith(end));

function addRow(file) {
  const row = document.querySelector("#upload-row").content.firstElementChild.cloneNode(true);
  row.cells[0].textContent = pathOf(file);
  row.cells[1].textContent = `${(file.size / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })}\u00a0MB`;
  row.querySelector("progress").ariaLabel = `Upload of ${file.name}`;
  list.querySelector("tbody").append(row);
  return row;
}

function tell(row, text, tone, answer = {}) {
  const state = Object.assign(document.createElement("span"), { className: `badge ${tone}`, textContent: text });
  row.cells[3].replaceChildren(state);
  if (answer.page) {
    row.cells[3].append(" ", Object.assign(document.createElement("a"), { href: answer.page, textContent: `Procedure ${answer.procedure}` }));
  }
}

function send(file, row, fields) {
  if (file.size > Number(form.dataset.mostBytes)) {
    return tell(row, "Not sent: it is over the size limit, or the server's disk is nearly full", "bad");
  }
  const body = new FormData();
  for (const [name, value] of fields) if (value) body.append(name, value);
  body.append("path", pathOf(file));
  body.append("file", file);
  const request = new XMLHttpRequest();
  request.open("POST", form.dataset.api);
  request.setRequestHeader("X-CSRFToken", fields.get("csrfmiddlewaretoken"));
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => {
    row.querySelector("progress").value = loaded / total;
    tell(row, loaded < total ? `Sending: ${Math.floor((100 * loaded) / total)}%` : "Checking", "");
  };
  request.onerror = () => tell(row, "The connection was lost. Send it again.", "bad");
  request.onload = () => {
    const answer = request.response ?? { detail: `The server answered ${request.status}.` };
    if (request.status >= 300) tell(row, Object.values(answer).flat().join(" "), "bad");
    else tell(row, answer.summary, answer.summary === "Taken" ? "good" : "warning", answer);
  };
  return new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [picked, folder] = form.querySelectorAll("input[type=file]");
  const files = [...picked.files, ...[...folder.files].filter(isRecording)];
  files.sort((one, other) => (stemOf(one) < stemOf(other) ? -1 : 1));
  const fields = new FormData(form);
  const recordings = new Set(files.map((file) => stemOf(file).replace(/W(\d{4})/, "V$1").replace(/[-–]\d{3}$/, "")));
  const problem = document.querySelector("#problem");
  problem.textContent = !files.length ? "Choose at least one recording."
    : fields.get("started_at") && recordings.size > 1 ? "A start time belongs to one recording. Leave it empty, or send one at a time." : "";
  problem.hidden = !problem.textContent;
  if (!problem.hidden) return;
  const button = form.querySelector("button");
  const rows = files.map(addRow);
  list.hidden = false;
  button.disabled = true;
  addEventListener("beforeunload", warnOnLeaving);
  for (const [index, file] of files.entries()) await send(file, rows[index], fields);
  removeEventListener("beforeunload", warnOnLeaving);
  picked.value = folder.value = form.elements.started_at.value = "";
  form.elements.polyp_free.checked = button.disabled = false;
});
