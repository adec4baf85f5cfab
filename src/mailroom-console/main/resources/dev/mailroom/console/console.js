// The pages work without this script. Its main job is to keep the live ones up to date.
'use strict';

const address = new URL(location.href);
if (address.searchParams.has('token')) {
  address.searchParams.delete('token');
  history.replaceState(null, '', address);
}

// A servlet container limits the size of a form's fields, but lets the console limit that of a file.
document.addEventListener('formdata', ({target, formData}) => {
  if (target.enctype === 'multipart/form-data' && formData.has('body')) {
    formData.set('body', new Blob([formData.get('body')]));
  }
});

const INTERVAL_MILLIS = 1000;
const mainPart = (page) => page.getElementById('mailroom');
const liveness = () => mainPart(document).dataset.live;

// Changes only what differs, so that the focus, scroll positions and opened details stay.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE || shown.nodeName !== fresh.nodeName) {
    shown.replaceWith(fresh);
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (name !== 'open' && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (name !== 'open' && shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const shownChildren = [...shown.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, i) =>
    i < shownChildren.length ? update(shownChildren[i], child) : shown.append(child));
  shownChildren.slice(freshChildren.length).forEach((child) => child.remove());
}

async function load() {
  const response = await fetch(address, {redirect: 'error', signal: AbortSignal.timeout(15000)});
  // The status 202 is a page of progress, which should not replace a page that has content.
  if (response.status === 202 && liveness() !== 'ALWAYS') return;
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!mainPart(page)) throw new Error('the answer is not a page of the console');
  update(mainPart(document), mainPart(page));
  document.title = page.title;
}

async function keepUpToDate() {
  const warning = document.getElementById('disconnected');
  let tookMillis = 0;
  while (liveness() !== 'NEVER') {
    // A page that is costly to make is asked for less often.
    const pause = liveness() === 'ALWAYS' ? 0 : Math.min(3 * tookMillis, 10000);
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MILLIS + pause));
    if (document.hidden && liveness() !== 'ALWAYS') continue;
    const start = performance.now();
    warning.hidden = await load().then(() => true, () => false);
    tookMillis = performance.now() - start;
  }
}

keepUpToDate();
