import { ensureInstalled } from "./checkout.mjs";

ensureInstalled();
