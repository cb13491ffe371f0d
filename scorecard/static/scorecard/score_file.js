// A plain download leaves the page as it was. Fetching it lets the page say what the reader left out.
const form = document.getElementById("score-file");
const notes = document.getElementById("left-out");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  notes.hidden = true;
  for (const error of form.querySelectorAll(".notice.error, .errorlist")) error.remove();
  event.submitter.disabled = true;
  const reply = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
  event.submitter.disabled = false;
  if (reply?.headers.has("Fieldscore-Notes")) await download(reply);
  else form.submit(); // The server's own page then says what is wrong.
});

async function download(reply) {
  const [, name] = reply.headers.get("Content-Disposition").match(/filename\*?=(?:"|utf-8'')([^"]+)/);
  const link = document.createElement("a");
  link.download = decodeURIComponent(name);
  link.href = URL.createObjectURL(await reply.blob());
  link.click();
  URL.revokeObjectURL(link.href);
  notes.textContent = JSON.parse(reply.headers.get("Fieldscore-Notes")).join(" ");
  notes.hidden = !notes.textContent;
}
