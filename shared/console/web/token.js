// Keeps the bearer token for as long as the tab lives, and shares it with the console's other tabs.

/** Stages of one gateway share an origin. @param {string} name */
export const keyFor = (name) => `ontact ${location.pathname} ${name}`;

const tabs = new BroadcastChannel(keyFor("tabs"));
const PATIENCE_MS = 200;

export function currentToken() {
  return sessionStorage.getItem(keyFor("token"));
}

/** Whatever the tab remembered belonged to the person before. @param {string} token */
export function keepToken(token) {
  sessionStorage.clear();
  sessionStorage.setItem(keyFor("token"), token);
}

/** @param {string} why */
export function expire(why) {
  sessionStorage.clear();
  sessionStorage.setItem(keyFor("why"), why);
  location.reload();
}

export function signOut() {
  tabs.postMessage({ drop: currentToken() });
  expire("");
}

/** So that a link opened in a new tab needs no second sign-in. @returns {Promise<string | null>} */
export function borrowToken() {
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data.token && resolve(data.token));
    tabs.postMessage({ wanted: true });
    setTimeout(() => resolve(null), PATIENCE_MS);
  });
}

tabs.addEventListener("message", ({ data }) => {
  const token = currentToken();
  if (token && data.wanted) tabs.postMessage({ token });
  if (token && data.drop === token) expire("");
});
