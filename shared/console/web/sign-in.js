// Gets a token: from a link's fragment, from another tab, or by OIDC's code flow with PKCE.

import { base64url, holderOf, post, Refusal, randomText } from "./api.js";
import { borrowToken, currentToken, keepToken, keyFor } from "./token.js";

const redirectUri = () => location.origin + location.pathname;

/** @param {string} name */
function take(name) {
  const value = sessionStorage.getItem(keyFor(name));
  sessionStorage.removeItem(keyFor(name));
  return value;
}

export const linkedToken = () => new URLSearchParams(location.hash.slice(1)).get("token");

/** @typedef {(own: Me, other: Me | null) => Promise<boolean>} AskToSwitch `other` is null if the link's token is refused. */

/**
 * Anyone can send a link, and what is typed under their token is theirs to read.
 * @param {string} own @param {string} offered @param {AskToSwitch} ask
 */
async function mayReplace(own, offered, ask) {
  /** @param {unknown} error */
  const ifExpired = (error) => (error instanceof Refusal && error.status === 401 ? null : Promise.reject(error));
  const [me, other] = await Promise.all([holderOf(own).catch(ifExpired), holderOf(offered).catch(() => null)]);
  return !me || me.sub === other?.sub || ask(me, other);
}

/** @param {string} authorizationUrl */
export async function leaveForIssuer(authorizationUrl) {
  const [state, verifier] = [randomText(), randomText()];
  sessionStorage.setItem(keyFor("flow"), JSON.stringify({ state, verifier, hash: location.hash }));
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  const url = new URL(authorizationUrl);
  url.searchParams.set("redirect_uri", redirectUri());
  url.searchParams.set("state", state);
  url.searchParams.set("code_challenge", base64url(new Uint8Array(challenge)));
  url.searchParams.set("code_challenge_method", "S256");
  location.assign(url);
}

/** @param {URLSearchParams} answer */
async function returnFromIssuer(answer) {
  const flow = JSON.parse(take("flow") ?? "null");
  history.replaceState(null, "", redirectUri() + (flow?.hash ?? ""));
  if (!flow || flow.state !== answer.get("state")) throw new Error("this sign-in wasn't started in this tab");
  const code = answer.get("code");
  if (!code) throw new Error("your provider didn't sign you in");
  keepToken((await post("auth/token", { code, code_verifier: flow.verifier, redirect_uri: redirectUri() })).token);
}

/** Leaves a token in place if one can be had without asking, and otherwise gives the reason, if there is one. @param {AskToSwitch} ask */
export async function resume(ask) {
  const [answer, why] = [new URLSearchParams(location.search), take("why")];
  if (answer.has("code") || answer.has("error")) {
    return returnFromIssuer(answer).then(
      () => "",
      (error) => String(error.message),
    );
  }
  const offered = linkedToken();
  // The token leaves the address before anything else can keep it.
  if (offered) history.replaceState(null, "", `${redirectUri()}#/`);
  const own = currentToken() ?? (why === null ? await borrowToken() : null);
  const token = offered && (!own || own === offered || (await mayReplace(own, offered, ask))) ? offered : own;
  if (token && token !== currentToken()) keepToken(token);
  return why ?? "";
}
