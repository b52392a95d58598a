// Every page works without this script. With it, a part marked `data-live` keeps itself current.
{
  const refresh = async () => {
    const live = document.querySelector("[data-live]");
    if (!live) return;
    try {
      const answer = await fetch(location.href);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const fresh = page.querySelector("[data-live]");
      if (!fresh) return location.reload();
      if (fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
    } catch {
      live.textContent = "The app does not answer. This page goes on as soon as it is back.";
    }
    setTimeout(refresh, 1000);
  };
  setTimeout(refresh, 1000);
}
