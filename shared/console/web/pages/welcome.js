// The pages that come before the console: for someone who isn't signed in, or has opened someone else's link.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { button, ignoreEarlyClicks, toasts } from "../parts/buttons.js";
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

/** @param {Me} me */
const who = ({ name, sub }) => (name === sub ? sub : `${name} (${sub})`);

/** @type {import("../sign-in.js").AskToSwitch} */
export function askToSwitch(own, other) {
  return new Promise((resolve) => {
    const risk = other && `It would sign you in as ${who(other)}, who could then read whatever you enter.`;
    const buttons = h(
      "div",
      "buttons",
      button(`Stay as ${own.sub}`, () => resolve(false), "primary"),
      other && button(`Switch to ${other.sub}`, () => resolve(true)),
    );
    const title = h("h1", {}, other ? "This link is someone else's" : "This link doesn't work");
    const text = h("p", "muted text", `You are signed in as ${who(own)}. `, risk);
    ignoreEarlyClicks(buttons);
    fill(document.body, h("main", "welcome", h("div", "card", logo(), title, text, buttons)));
  });
}
