// When someone signs out or is replaced, drop their unsent drafts and clear their other tabs.
{
  const tabs = new BroadcastChannel("eighty");
  const forget = () => {
    for (const store of [localStorage, sessionStorage]) {
      for (const key of Object.keys(store)) if (key.startsWith("eighty:")) store.removeItem(key);
    }
  };
  eighty.on("eighty:left", () => {
    tabs.postMessage("left");
    forget();
  });
  tabs.onmessage = () => {
    forget();
    document.body.replaceChildren();
    location.reload();
  };
}
