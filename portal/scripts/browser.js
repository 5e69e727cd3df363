import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

/** MILEPOST_BROWSER, or else the Chromium on the PATH, or else Playwright's own. */
export const launchOptions = { executablePath: process.env.MILEPOST_BROWSER ?? onPath };

/** Resolves once the page shows something and nothing on it is loading. */
export const settled = (page) =>
  page.waitForFunction(() => document.querySelector("h1") && !document.querySelector('[aria-busy="true"]'));
