// Drives real VS Code: code-server on loopback, in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const settings = {
  "workbench.startupEditor": "none", "workbench.tips.enabled": false, "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden", "chat.disableAIFeatures": true, "git.enabled": false,
  "telemetry.telemetryLevel": "off", "workbench.enableExperiments": false, "npm.fetchOnlinePackageInfo": false, "json.schemaDownload.enable": false,
  "extensions.autoCheckUpdates": false, "editor.minimap.enabled": false, "editor.stickyScroll.enabled": false, "files.autoSave": "off",
  "remote.autoForwardPorts": false,
  // Without a graphics card, each frame of an animation costs processor time.
  "workbench.reduceMotion": "on", "editor.cursorBlinking": "solid",
  "[yaml]": { "editor.defaultFormatter": "test.rival" },
};

async function listening(server) {
  for await (const line of createInterface({ input: server.stdout })) {
    const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line);
    if (address) {
      server.stdout.resume();
      return address[1];
    }
  }
  throw new Error("code-server ended before it listened");
}

function logsIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => /(cloakpipe|exthost)\.log$/.test(name));
  return names.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
}

/** Installs the .vsix beside the extension in rival/, and gives steps an Editor. */
export async function withEditor({ codeServer, browser, vsix }, steps) {
  const home = mkdtempSync(join(tmpdir(), "vscode-"));
  mkdirSync(join(home, "data", "User"), { recursive: true });
  writeFileSync(join(home, "data", "User", "settings.json"), JSON.stringify(settings));
  // On a Node older than the one beside it, code-server starts but runs no extension.
  const PATH = dirname(codeServer) + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, HOME: home, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, EXTENSIONS_GALLERY: "{}" };
  const own = ["--user-data-dir", join(home, "data"), "--extensions-dir", join(home, "extensions")];
  cpSync(join(import.meta.dirname, "rival"), join(home, "extensions", "test.rival-1.0.0"), { recursive: true });
  execFileSync(codeServer, [...own, "--install-extension", vsix], { env });
  const server = spawn(codeServer, [...own, "--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"],
    { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  let chrome;
  try {
    const address = await listening(server);
    chrome = await chromium.launch({
      executablePath: browser,
      args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--no-first-run", "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const page = await chrome.newPage({ viewport: { width: 1180, height: 640 }, reducedMotion: "reduce", permissions: ["clipboard-read", "clipboard-write"] });
    page.setDefaultTimeout(60_000);
    const editor = new Editor(page, address, server.pid);
    const logs = join(home, "data", "logs");
    try {
      await steps(editor);
      assert.ok(!logsIn(logs).includes("a fault in cloakpipe"), "a request made the server panic");
    } catch (error) {
      console.error(logsIn(logs));
      throw error;
    } finally {
      await editor.picture("last");
    }
  } finally {
    await chrome?.close();
    process.kill(-server.pid);
    await ended;
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  }
}

class Editor {
  constructor(page, address, processGroup) {
    Object.assign(this, { page, address, processGroup });
  }

  async openFolder(folder) {
    this.folder = folder;
    await this.page.goto(`${this.address}/?folder=${encodeURIComponent(folder)}`);
    await this.see(".explorer-folders-view");
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
  }

  type(text) {
    return this.page.keyboard.type(text, { delay: 30 });
  }

  see(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor();
  }

  click(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first().click();
  }

  seeNo(selector, hasText) {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor({ state: "hidden" });
  }

  async pick(query, row) {
    await this.press("F1");
    await this.page.locator(".quick-input-box input").fill(query);
    await this.see(".quick-input-list .monaco-list-row.focused", row);
    await this.press("Enter");
    await this.seeNo(".quick-input-widget");
  }

  async open(name) {
    await this.page.locator(".explorer-folders-view .monaco-list-row", { hasText: name }).dblclick();
    await this.see(".tab.active", name);
    await this.see(".editor-instance .view-line");
  }

  command(title) {
    return this.pick(`>${title}`, title);
  }

  async goTo(line, column) {
    await this.pick(`:${line}:${column}`, `${line}`);
    await this.see(".statusbar-item", `Ln ${line}, Col ${column}`);
    await this.see(".editor-instance .monaco-editor.focused");
  }

  seeLine(text) {
    return this.see(".editor-instance .view-line", text);
  }

  /** Waits for a row of the Test Explorer, whose label ends with its state, such as Passed. */
  seeTest(name, state) {
    return this.see(`.test-explorer .monaco-list-row[aria-label*="${name}"][aria-label*="(${state})"]`);
  }

  /** Repeats an action until its result shows, for what the editor asks the server only once. */
  async until(action, selector, hasText) {
    for (let tries = 0; tries < 30; tries++) {
      await action();
      const shown = await this.page.locator(selector, { hasText }).filter({ visible: true }).first().waitFor({ timeout: 2000 }).then(() => true, () => false);
      if (shown) {
        return;
      }
      await this.press("Escape");
    }
    throw new Error(`${selector} never showed ${hasText}`);
  }

  /** Saves a screenshot, if SCREENSHOTS names a folder for them. */
  async picture(name) {
    if (process.env.SCREENSHOTS) {
      mkdirSync(process.env.SCREENSHOTS, { recursive: true });
      await sleep(1000); // for colours and animations
      await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    }
  }
}
