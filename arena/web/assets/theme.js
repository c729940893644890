// Switches between the light and the dark theme. The system's choice applies until the first click.
"use strict";
{
  const page = document.documentElement;
  try {
    page.dataset.theme = localStorage.getItem("arena-theme") ?? "";
  } catch {
    // Some browsers keep no storage for files. The choice then lasts for one page.
  }

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.hidden = false;
    button.addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      page.dataset.theme = (page.dataset.theme || system) === "dark" ? "light" : "dark";
      try {
        localStorage.setItem("arena-theme", page.dataset.theme);
      } catch {
        // As above.
      }
    });
  });
}
