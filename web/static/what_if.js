// A form marked `data-answers` is answered while it is typed in, and a lever with a range gets a slider.
for (const form of document.querySelectorAll("form[data-answers]")) {
  const answer = document.getElementById(form.dataset.answers);
  let pause, request;

  const ask = async () => {
    const address = `${location.pathname}?${new URLSearchParams(new FormData(form))}`;
    request?.abort();
    request = new AbortController();
    answer.ariaBusy = "true";
    try {
      const text = await (await fetch(address, { signal: request.signal })).text();
      const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(answer.id);
      if (!fresh) return location.assign(address); // the page says what went wrong
      answer.replaceChildren(...fresh.childNodes);
      history.replaceState(null, "", address);
    } catch (error) {
      if (error.name === "AbortError") return;
      answer.textContent = "The app does not answer. Try again in a moment.";
    }
    answer.ariaBusy = "false";
  };

  form.addEventListener("input", (event) => {
    clearTimeout(pause);
    pause = setTimeout(ask, event.target.type === "range" ? 120 : 400);
  });

  for (const field of form.querySelectorAll("input[data-low]")) {
    const [min, max] = [Number(field.dataset.low), Number(field.dataset.high)];
    const step = 10 ** Math.floor(Math.log10((max - min) / 20));
    const slider = Object.assign(document.createElement("input"), { type: "range", min, max, step });
    slider.ariaLabel = `${field.labels[0].firstChild.textContent}, slider`;
    const follow = () => (slider.value = (field.value || field.placeholder).replace(",", "."));
    slider.addEventListener("input", () => (field.value = slider.value));
    field.addEventListener("input", follow);
    follow();
    field.closest(".lever").append(slider);
  }
}
