for (const film of document.querySelectorAll(".film")) {
  const controls = film.querySelector(".controls");
  const [button, slider, label] = controls.children;
  const epochs = film.dataset.epochs.split(" ");
  const columns = Number(film.style.getPropertyValue("--columns"));
  let timer = null;

  const show = () => {
    film.style.setProperty("--column", slider.value % columns);
    film.style.setProperty("--row", Math.floor(slider.value / columns));
    label.textContent = `epoch ${epochs[slider.value]}`;
    slider.setAttribute("aria-valuetext", label.textContent);
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    if (slider.value === slider.max) slider.value = 0;
    show();
    button.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      show();
      if (slider.value === slider.max) pause();
    }, 250);
  };

  button.addEventListener("click", () => (timer === null ? play() : pause()));
  slider.addEventListener("input", () => { pause(); show(); });
  // After Back, a browser may put the slider where it was without an input event.
  addEventListener("pageshow", () => setTimeout(show));
  controls.hidden = false;
  show();
}

const unfold = hash => document.getElementById(hash.slice(1))?.closest("details")?.setAttribute("open", "");
addEventListener("click", event => unfold(event.target.closest("a")?.hash ?? ""));
unfold(location.hash);
