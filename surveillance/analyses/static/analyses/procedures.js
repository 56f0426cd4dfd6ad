for (const link of document.querySelectorAll("a[data-clip]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const video = Object.assign(document.createElement("video"), { src: link.href, controls: true, autoplay: true, muted: true, loop: true });
    link.closest("figure").firstElementChild.replaceWith(video);
    video.focus();
  });
}

const position = document.querySelector("#position");
if (position) {
  const still = document.querySelector("#still");
  const clock = () => {
    const tenths = Math.round(position.value * 10);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`.replace(/\.0$/, "");
  };
  let waiting;
  const show = () => {
    document.querySelector("#at").value = position.ariaValueText = clock();
    // Each picture has to be cut, and is logged as viewed, so wait until the slider rests.
    clearTimeout(waiting);
    if (still) waiting = setTimeout(() => (still.src = `${still.dataset.from}?at=${position.value}`), 250);
  };
  position.addEventListener("input", show);
  show();
  for (const button of document.querySelectorAll("button[data-fills]")) {
    button.addEventListener("click", () => (document.querySelector(`[name=${button.dataset.fills}]`).value = clock()));
  }
}
