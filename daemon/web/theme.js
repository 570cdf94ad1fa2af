// Light or dark: the system's choice, unless the user makes one.
import { stored } from "./api.js";

const KEY = "coppice.theme";
const THEMES = ["auto", "light", "dark"];

export function startTheme(button, onChange) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let index = Math.max(THEMES.indexOf(stored(() => localStorage.getItem(KEY))), 0);
  function apply() {
    document.documentElement.dataset.theme = THEMES[index || (system.matches ? 2 : 1)];
    button.textContent = `Theme: ${THEMES[index]}`;
    onChange();
  }
  button.onclick = () => {
    index = (index + 1) % THEMES.length;
    stored(() => localStorage.setItem(KEY, THEMES[index]));
    apply();
  };
  system.addEventListener("change", apply);
  apply();
}
