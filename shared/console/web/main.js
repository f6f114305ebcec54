// Starts the console: signs in, draws its frame, and follows the address.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { frame } from "./parts/frame.js";
import { problem } from "./parts/layout.js";
import { follow } from "./router.js";
import { linkedToken, resume } from "./sign-in.js";
import { currentToken } from "./token.js";

// A link pasted over an open console changes only the fragment.
addEventListener("hashchange", (event) => {
  if (!linkedToken()) return;
  event.stopImmediatePropagation();
  location.reload();
});

try {
  const why = await resume(async (own, other) => (await import("./pages/welcome.js")).askToSwitch(own, other));
  if (currentToken()) {
    /** @type {Me} */
    const me = await get("v1/me");
    const { node, main, mark } = frame(me);
    fill(document.body, node);
    follow(me, main, mark);
  } else {
    fill(document.body, await (await import("./pages/welcome.js")).welcome(why));
  }
} catch (error) {
  fill(document.body, h("main", "welcome", problem(error)));
}
