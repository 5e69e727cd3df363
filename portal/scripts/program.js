// Runs the real program: MILEPOST_PROGRAM, or else the debug build.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const program = process.env.MILEPOST_PROGRAM ?? join(process.env.CARGO_TARGET_DIR ?? "../target", "debug/milepost");
const token = "test-token";

async function launch(args, env) {
  const child = spawn(program, [...args, "--format", "json"], { env });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const ended = once(child, "exit");
  const failed = ended.then(() => Promise.reject(new Error(`${program} ended: ${log}`)));
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), failed]);
  return { ...JSON.parse(line), kill: () => (child.kill(), ended) };
}

/** Starts `milepost serve` or `milepost demo` on a free port, with a folder of its own. */
export async function start(command, { flags = [], variables } = {}) {
  const home = mkdtempSync(join(tmpdir(), "milepost-portal-"));
  const env = {
    ...process.env,
    ...variables,
    XDG_STATE_HOME: home,
    MILEPOST_ADMIN_TOKEN: token,
    MILEPOST_TOKEN: token,
  };
  const args = [command, ...flags, ...(command === "serve" ? ["--data", join(home, "data")] : []), "--listen"];
  let running = await launch([...args, "127.0.0.1:0"], env);
  const { url, portal = `${url}/#sign-in=${token}` } = running;
  return {
    url,
    token,
    portal,
    run: (args, input) => execFileSync(program, [...args, "--url", url], { env, input, stdio: "pipe" }).toString(),
    async call(path, body) {
      const post = body && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) };
      // A kept connection would go stale while `run` blocks.
      const headers = { authorization: `Bearer ${token}`, connection: "close" };
      return (await fetch(`${url}/api/v1${path}`, { headers, ...post })).json();
    },
    halt: () => running.kill(),
    async restart() {
      await running.kill();
      running = await launch([...args, new URL(url).host], env);
    },
    async stop() {
      await running.kill();
      rmSync(home, { recursive: true, force: true });
    },
  };
}
