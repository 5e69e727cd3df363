// A real OpenID provider on a free port. Its own sign-in page loads fonts from other hosts, so it has a plain one here.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [CLIENT, SECRET] = ["milepost", "a secret: with/signs+to encode"];
const PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="/icon">
<form><label>Account <input name="account"></label><button>Continue</button></form>`;

function configuration(accounts, redirect) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return {
    clients: [{ client_id: CLIENT, client_secret: SECRET, redirect_uris: [redirect] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [SECRET] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    claims: { profile: ["preferred_username"], email: ["email"], company: ["groups", "city"] },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  };
}

async function interact(provider, request, reply) {
  const accountId = new URL(request.url, provider.issuer).searchParams.get("account");
  if (!accountId) return reply.setHeader("content-type", "text/html").end(PAGE);
  const { params } = await provider.interactionDetails(request, reply);
  const grant = new provider.Grant({ accountId, clientId: CLIENT });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, reply, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** `accounts` has the claims of each subject. It answers once `admit` has given it Milepost's address. */
export async function startProvider(accounts) {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const issuer = `http://127.0.0.1:${listener.address().port}`;
  return {
    flags: ["--oidc-issuer", issuer, "--oidc-client", CLIENT, "--oidc-scope", "company", "--oidc-attribute", "city"],
    variables: { MILEPOST_OIDC_SECRET: SECRET },
    admit(url) {
      const provider = new Provider(issuer, configuration(accounts, `${url}/signed-in`));
      const answer = provider.callback();
      listener.on("request", (request, reply) => {
        if (request.url === "/icon") reply.writeHead(204).end();
        else if (request.url.startsWith("/interaction/")) interact(provider, request, reply);
        else answer(request, reply);
      });
    },
    stop: () => listener.close().closeAllConnections(),
  };
}
