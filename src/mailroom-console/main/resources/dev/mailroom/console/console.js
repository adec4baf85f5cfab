// The pages work without this script. It keeps the live ones up to date.
'use strict';

const address = new URL(location.href);
if (address.searchParams.has('token')) {
  address.searchParams.delete('token');
  history.replaceState(null, '', address);
}

const INTERVAL_MILLIS = 1000;
const mainPart = (page) => page.getElementById('mailroom');
const liveness = () => mainPart(document).dataset.live;

// Changes only what differs, so that the focus, a selection and scroll positions stay.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE || shown.nodeName !== fresh.nodeName) {
    shown.replaceWith(fresh);
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const shownChildren = [...shown.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, i) =>
    i < shownChildren.length ? update(shownChildren[i], child) : shown.append(child));
  shownChildren.slice(freshChildren.length).forEach((child) => child.remove());
}

async function refresh() {
  if (!document.hidden || liveness() === 'ALWAYS') {
    const warning = document.getElementById('disconnected');
    try {
      const response = await fetch(address, {redirect: 'error', signal: AbortSignal.timeout(15000)});
      const page = new DOMParser().parseFromString(await response.text(), 'text/html');
      if (!mainPart(page)) throw new Error('the answer is not a page of the console');
      update(mainPart(document), mainPart(page));
      document.title = page.title;
      warning.hidden = true;
    } catch {
      warning.hidden = false;
    }
  }
  scheduleRefresh();
}

function scheduleRefresh() {
  if (liveness() !== 'NEVER') setTimeout(refresh, INTERVAL_MILLIS);
}

scheduleRefresh();
