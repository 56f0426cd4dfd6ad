// A double click, or a second press while the server is at work, must not send a form twice.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

// A form that is come back to, or changed after its sending was stopped, may be sent again.
for (const name of ["pageshow", "input"]) {
  addEventListener(name, () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));
}

// On a long form, a refused field such as the password would otherwise lie out of sight.
document.querySelector("main [aria-invalid=true]")?.focus();
