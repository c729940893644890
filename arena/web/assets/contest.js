// Shows times in the visitor's time zone, and signs in from a private link. Without this script,
// times are shown in UTC, and the link has to be pasted into the form.
"use strict";
{
  const LOCAL = {
    weekday: "short", day: "numeric", month: "short", year: "numeric",
    hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  };

  function showLocalTimes() {
    for (const time of document.querySelectorAll("time")) {
      time.textContent = new Date(time.dateTime).toLocaleString(undefined, LOCAL);
    }
  }

  // A private link has its token after the #, which a browser never sends by itself.
  function takeTokenFromLink() {
    const form = document.getElementById("sign-in");
    if (!form || !location.hash) return;
    form.elements.token.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
    if ("byItself" in form.dataset) form.submit();
  }

  showLocalTimes();
  takeTokenFromLink();
  addEventListener("refreshed", showLocalTimes);
  addEventListener("hashchange", takeTokenFromLink);
}
