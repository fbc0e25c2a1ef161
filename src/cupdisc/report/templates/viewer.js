// Each control acts on the photo that it sits beside.
document.addEventListener("input", ({ target }) => {
  const stage = target.closest(".view")?.querySelector(".stage");
  if (!stage) return;
  if (target.type === "range") {
    const across = (stage.scrollLeft + stage.clientWidth / 2) / stage.scrollWidth;
    const down = (stage.scrollTop + stage.clientHeight / 2) / stage.scrollHeight;
    stage.style.setProperty("--zoom", target.value);
    stage.scrollTo(across * stage.scrollWidth - stage.clientWidth / 2, down * stage.scrollHeight - stage.clientHeight / 2);
  } else {
    stage.querySelector(`[data-layer="${target.value}"]`).classList.toggle("off", !target.checked);
  }
});
