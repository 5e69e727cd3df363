// Gzips the built portal into the server's crate. With --check it fails instead if that is stale.
// Contents are compared unpacked, since versions of zlib pack differently.

import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";

const [built, packed] = ["dist", "../crates/server/portal"];

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));

const wanted = new Map(filesIn(built).map((name) => [`${name}.gz`, readFileSync(join(built, name))]));
// Vite lists the licences of code, and not of fonts.
const fontLicence = `\n## Inter (OFL-1.1)\n\n${readFileSync("node_modules/@fontsource-variable/inter/LICENSE")}`;
wanted.set("licences.txt.gz", Buffer.from(wanted.get("licences.txt.gz") + fontLicence));

const isCurrent = (name) =>
  existsSync(join(packed, name)) && wanted.get(name)?.equals(gunzipSync(readFileSync(join(packed, name))));
const stale = [...new Set([...wanted.keys(), ...filesIn(packed)])].filter((name) => !isCurrent(name));

if (process.argv.includes("--check") && stale.length > 0) {
  console.error(`The embedded portal is stale (${stale.join(", ")}). Run \`npm run build\` in portal/, and commit.`);
  process.exit(1);
}
for (const name of stale) {
  const path = join(packed, name);
  mkdirSync(dirname(path), { recursive: true });
  if (wanted.has(name)) writeFileSync(path, gzipSync(wanted.get(name), { level: 9 }));
  else rmSync(path);
}
