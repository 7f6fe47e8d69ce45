import "./ui/base.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/App.tsx";
import { language } from "./app/i18n.ts";
import { applyTheme } from "./app/preferences.ts";
import { takeTokenFromLink } from "./app/sign-in.ts";

document.documentElement.lang = language;
applyTheme();
addEventListener("hashchange", takeTokenFromLink);
await takeTokenFromLink();
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
