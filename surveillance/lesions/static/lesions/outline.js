{
  const picture = document.querySelector("#still");
  const edges = ["left", "top", "right", "bottom"].map((name) => document.querySelector(`[name=${name}]`));
  if (picture) {
    const canvas = Object.assign(document.createElement("div"), { className: "canvas" });
    const box = document.createElement("i");
    picture.replaceWith(canvas);
    canvas.append(picture, box);
    const draw = () => {
      const [left, top, right, bottom] = edges.map((edge) => Number(edge.value));
      box.hidden = !(right > left && bottom > top);
      Object.assign(box.style, { left: `${left}%`, top: `${top}%`, right: `${100 - right}%`, bottom: `${100 - bottom}%` });
    };
    const place = (event) => {
      const { x, y, width, height } = canvas.getBoundingClientRect();
      return [(event.clientX - x) / width, (event.clientY - y) / height].map((share) => 100 * Math.min(1, Math.max(0, share)));
    };
    let from;
    canvas.addEventListener("pointerdown", (event) => {
      from = place(event);
      canvas.setPointerCapture(event.pointerId);
      document.querySelector("[data-fills=at_s]").click();
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const to = place(event);
      edges.forEach((edge, at) => (edge.value = (at < 2 ? Math.min : Math.max)(from[at % 2], to[at % 2]).toFixed(1)));
      draw();
    });
    for (const edge of edges) edge.addEventListener("input", draw);
    draw();
  }
}
