// Writes the API's types from the server's OpenAPI description. With --check it fails instead if they are stale.

import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";
import { format, resolveConfig } from "prettier";
import { start } from "./program.js";

const file = "src/api/schema.ts";
const server = await start("serve");
const description = await server.call("/openapi.json").finally(server.stop);
const { schemas } = JSON.parse(
  JSON.stringify(description.components, (key, value) =>
    key === "description" && typeof value === "string" ? undefined : value,
  ),
);
schemas.Scalar = { title: "Scalar" };
const { factory } = await import("typescript").then((module) => module.default);
const types = await openapiTS(
  { openapi: description.openapi, info: description.info, components: { schemas } },
  {
    defaultNonNullable: false,
    inject: 'import type { Scalar } from "./json";',
    transform: (schema) => (schema.title === "Scalar" ? factory.createTypeReferenceNode("Scalar") : undefined),
  },
);
const text = await format(`// Written by \`npm run types\`.\n\n${astToString(types)}`, {
  ...(await resolveConfig(file)),
  filepath: file,
});

if (!process.argv.includes("--check")) {
  writeFileSync(file, text);
} else if (text !== readFileSync(file, "utf8")) {
  console.error(`${file} is stale. Run \`npm run types\` in portal/, and commit.`);
  process.exit(1);
}
