// A file may be dropped anywhere on a `.drop`. One that is too large is refused before it is sent.
for (const zone of document.querySelectorAll(".drop")) {
  const input = zone.querySelector("input");
  const check = () => {
    const isTooLarge = input.files[0]?.size > Number(input.dataset.largest);
    input.setCustomValidity(isTooLarge ? "This file is too large. Export it in parts." : "");
  };
  input.addEventListener("change", check);
  for (const kind of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(kind, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", kind === "dragover");
      if (kind === "drop") input.files = event.dataTransfer.files;
      check();
    });
  }
}
