// Plays ConsoleIT's incident in headless Chromium. Its arguments are the console's link, and the
// markup that order 1234 has in its body, its reason and its key.
const assert = require('node:assert/strict');
const { execSync } = require('node:child_process');
const { chromium } = require('playwright-core');

const [link, markup] = process.argv.slice(2);

async function play(context) {
  const problems = [];
  context.on('weberror', (error) => problems.push(error.error().message));
  context.on('console', (entry) => entry.type() === 'error' && problems.push(entry.text()));
  context.on('request', (request) => {
    const isOwn = new URL(request.url()).origin === new URL(link).origin;
    if (!isOwn || request.url().includes('order-1234')) problems.push(`a request for ${request.url()}`);
  });

  // This tab is never loaded again, so what it shows at the end it has fetched by itself.
  const overview = await context.newPage();
  await overview.goto(link);
  const failedCount = (count) => overview.locator('.topology').getByText(`${count} failed`, { exact: true });
  await failedCount(300).waitFor();
  assert.doesNotMatch(overview.url(), /token/);

  const page = await context.newPage();
  const follow = (name) => page.getByRole('link', { name, exact: true }).first().click();
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const heading = (name) => page.getByRole('heading', { name }).waitFor();
  const showsMarkupAsText = async (selector) => {
    assert.ok((await page.textContent(selector)).includes(markup), `${selector} shows the markup`);
    assert.equal(await page.locator('main img, main script').count(), 0);
    assert.equal(await page.evaluate(() => window.ran), undefined);
  };
  await page.goto(overview.url());
  await follow('Failed');
  await page.getByText('300 messages of 3 causes').waitFor();
  assert.deepEqual(await page.locator('tbody strong').allTextContents(), ['200', '99', '1']);

  await page.getByRole('searchbox').fill('order-1234');
  await page.keyboard.press('Enter');
  await page.getByText('1 message, the oldest first').waitFor();
  await showsMarkupAsText('tbody');
  await page.locator('tbody a').press('Enter');
  await heading('Body');
  for (const selector of ['#body', '#reason', '#key', '.trace']) await showsMarkupAsText(selector);

  await page.setViewportSize({ width: 360, height: 640 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await follow('Edit and retry');
  await heading('Edit and retry');
  await showsMarkupAsText('textarea');
  const body = page.getByRole('textbox', { name: 'Body' });
  await body.fill((await body.inputValue()).replace(markup, '12'));
  await press('Save and retry');
  await heading('The edited message has left the failed list');

  await follow('See what is left');
  await page.getByText('299 messages of 2 causes').waitFor();
  await follow('Redrive');
  await heading('Redrive 200 messages?');
  await press('Redrive');
  await page.getByText('Sent back 200 messages').waitFor();
  await follow('See what is left');
  await page.getByText('99 messages of 1 cause').waitFor();
  await follow('Redrive all');
  await heading('Redrive 99 messages?');
  await press('Redrive');
  await page.getByText('Sent back 99 messages').waitFor();
  await follow('See what is left');
  await heading('There are no failed messages');

  await overview.bringToFront();
  await failedCount(0).waitFor();
  await overview.locator('.topology').getByText('0 waiting', { exact: true }).waitFor();
  assert.deepEqual(problems, []);
}

async function main() {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM || execSync('command -v chromium').toString().trim(),
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  try {
    const context = await browser.newContext();
    context.setDefaultTimeout(45_000);
    await play(context);
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
