// The page for someone who isn't signed in.

import { get } from "../api.js";
import { h } from "../dom.js";
import { button, toasts } from "../parts/buttons.js";
import { logo } from "../parts/frame.js";
import { notice, sentence } from "../parts/layout.js";
import { leaveForIssuer } from "../sign-in.js";

/** @param {string} why What ended the last session, or went wrong in signing in. */
export async function welcome(why) {
  /** @type {{authorization_url: string | null}} */
  const { authorization_url: url } = await get("auth/config");
  const byLink = [
    h("p", "muted", "Open the link that ", h("code", {}, "ontact serve"), " printed, or make one:"),
    h("code", "block", "ontact token --sub NAME --role ROLE --link"),
  ];
  const way = url ? button("Sign in", () => leaveForIssuer(url), "primary") : byLink;
  return h(
    "main",
    "welcome",
    h("div", "card", logo(), h("h1", {}, "Sign in to Ontact"), why && notice("warn", sentence(why)), way, toasts),
  );
}
