import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { chromium } = createRequire(new URL("../../../../vscode/package.json", import.meta.url))("playwright-core");
const [cloakpipe, toolServer, browser] = process.argv.slice(2);
const manifest = ["--manifest", "cloakpipe.manifest.yaml"];
const desktop = { width: 1000, height: 720 };
const phone = { width: 360, height: 740 };

/** What to close at the end, the last first. */
const closers = [];
/** What the pages have thrown, or their content security policy has blocked. */
export const pageErrors = [];

export const email = "customer@example.com";
export const run = (...args) => execFileSync(cloakpipe, args, { encoding: "utf8" });

const chrome = await chromium.launch({
  executablePath: browser,
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
closers.push(() => chrome.close());

export async function closeAll() {
  for (const close of closers.reverse()) await close();
}

/** Starts a gate for one task, and gives a function that calls a tool through it. A refusal is the result's `refusal`. */
export async function startAgent(taskId) {
  const context = `task-${closers.length}.json`;
  writeFileSync(context, JSON.stringify({ taskId, customer: { email } }));
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({
    command: cloakpipe, env: process.env, stderr: "ignore",
    args: ["gate", ...manifest, "--task-context", context, "--server-name", "shop", "--approval-wait", "4m",
      "--approver-key", "first.key", "--approver-key", "second.key", "--", toolServer, "toolserver", "ran"],
  }));
  closers.push(() => client.close());
  return (name, args) => client.callTool({ name, arguments: args }, { timeout: 240_000 }).catch((error) => ({ refusal: error.data ?? error }));
}

/** Starts a console, and opens it in a browser of its own. */
export async function startConsole(...flags) {
  const server = spawn(cloakpipe, ["console", ...manifest, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  const stop = () => {
    server.kill();
    return ended;
  };
  closers.push(stop);
  const { value: url } = await createInterface({ input: server.stdout })[Symbol.asyncIterator]().next();
  const context = await chrome.newContext({ viewport: desktop });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  page.on("pageerror", (error) => pageErrors.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && pageErrors.push(message.text()));
  await page.goto(url);
  return { page, url, stop };
}

/** Waits for the open card that has a text in its details. The result goes on naming that card after it has ended. */
export async function cardWith(page, text) {
  const id = await page.locator(".card:not(.ended)", { has: page.getByLabel("Details").getByText(text) }).getAttribute("data-id");
  return page.locator(`[data-id="${id}"]`);
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

export async function eventually(what, holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await new Promise((resume) => setTimeout(resume, 50))) {
    if (Date.now() > deadline) throw new Error(`it never happened that ${what}`);
  }
}

/** Checks that the page fits a phone. With SCREENSHOTS set, it also saves pictures of it at both widths, light and dark. */
export async function look(page, name) {
  const folder = process.env.SCREENSHOTS;
  for (const [device, size] of Object.entries({ phone, desktop })) {
    await page.setViewportSize(size);
    const cutOff = await page.locator("html, .top, .card, .card form").evaluateAll((all) => all.filter((part) => part.scrollWidth > part.clientWidth).length);
    if (cutOff > 0) throw new Error(`${name} is too wide for a ${device}`);
    for (const colorScheme of folder ? ["dark", "light"] : []) {
      await page.emulateMedia({ colorScheme });
      await page.locator("html").evaluate((root) => root.scrollTo(0, 0));
      await page.screenshot({ path: join(folder, `console-${name}-${device}-${colorScheme}.png`), fullPage: true });
    }
  }
}
