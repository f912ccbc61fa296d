// Edits examples/reference as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const manifest = "cloakpipe.manifest.yaml";
const squiggle = ".editor-instance .squiggly-error";
const suggestion = ".suggest-widget .monaco-list-row.focused";

async function prepare(editor) {
  mkdirSync(join(editor.folder, ".vscode"));
  writeFileSync(join(editor.folder, ".vscode", "settings.json"), "{}");
  await editor.open(manifest);
}

async function squiggleAndFix(editor) {
  await editor.goTo(21, 17);
  await editor.press("Delete");
  await editor.seeLine('when: "amont > 100"');
  await editor.see(squiggle);
  const [mark, word] = await Promise.all([squiggle, ".view-line >> text=/^amont$/"].map((selector) => editor.page.locator(selector).boundingBox()));
  assert.ok(Math.abs(mark.x - word.x) < 2 && Math.abs(mark.width - word.width) < 2, "the squiggle is not under the word");
  await editor.until(() => editor.press("Control+K", "Control+I"), ".monaco-hover", 'did you mean "amount"');
  await editor.picture("diagnostic");
  await editor.press("Escape");
  await editor.until(() => editor.press("Control+."), ".action-widget .monaco-list-row.focused", 'Change to "amount"');
  await editor.picture("fix");
  await editor.press("Enter");
  await editor.seeLine('when: "amount > 100"');
  await editor.seeNo(squiggle);
}

async function hovers(editor) {
  for (const [name, line, column, text] of [["argument", 21, 16, "from 0 to 500"], ["tool", 15, 5, "ten-refunds-an-hour"], ["key", 11, 75, "searched"]]) {
    await editor.goTo(line, column);
    await editor.until(() => editor.press("Control+K", "Control+I"), ".monaco-hover", text);
    await editor.picture(`hover-${name}`);
    await editor.press("Escape");
  }
}

async function completion(editor) {
  await editor.goTo(14, 35);
  await editor.type("{");
  await editor.see(suggestion, "ticket_id");
  await editor.press("Control+Space");
  await editor.picture("completion");
  await editor.type("to");
  await editor.see(suggestion, /^to/);
  await editor.press("Enter");
  await editor.type("}:");
  await editor.seeLine('"{ticket_id}:{to}:{sha256(body)}"');
}

async function snippet(editor) {
  await editor.goTo(14, 5);
  await editor.until(() => editor.press("End", "Enter"), ".statusbar-item", "Ln 15,");
  await editor.type("appr");
  await editor.see(suggestion, "approval");
  await editor.press("ArrowDown");
  await editor.see(suggestion, "approval…");
  await editor.press("Enter");
  await editor.type("mail:ops");
  await editor.press("Escape");
  await editor.seeLine(/approval:\s*every\scall/);
}

async function rename(editor) {
  await editor.goTo(21, 8);
  await editor.until(() => editor.press("F2"), ".rename-box input:focus");
  await editor.type("cents");
  await editor.press("Enter");
  await editor.seeLine('when: "cents > 100"');
  await editor.command("File: Save All Files");
  await editor.seeNo(".tab.dirty");
  assert.match(readFileSync(join(editor.folder, "policies", "support.cedar"), "utf8"), /resource\.args\.cents > 300/);
  assert.match(readFileSync(join(editor.folder, manifest), "utf8"), /\n {4}approval:\n {6}approvers: \["mail:ops"\]\n {6}ttl: 15m\n/);
  await editor.pick("support.cedar", "support.cedar");
  await editor.seeLine("resource.args.cents");
  await editor.picture("policy");
}

async function tests(editor) {
  writeFileSync(join(editor.folder, "cloakpipe.tests.yaml"), "tests:\n  - { name: a, tool: read_ticket, expect: allow }\n");
  await editor.open("cloakpipe.tests.yaml");
  await editor.see(".codelens-decoration", /fails:\sargument_missing/);
  await editor.open(manifest);
  await editor.goTo(5, 3);
  await editor.see(".codelens-decoration", /1\sfailing/);
  await editor.command("cloakpipe: Run the tests");
  await editor.see(".notification-toast", "1 test: 0 passing, 1 failing");
  await editor.picture("tests");
}

async function movedFolder(editor) {
  const find = (place) => editor.until(async () => {
    await editor.press("F1");
    await editor.page.locator(".quick-input-box input").fill("#wandering");
  }, ".quick-input-list .monaco-list-row", place);
  mkdirSync(join(editor.folder, "before"));
  writeFileSync(join(editor.folder, "before", manifest), "release: other\nversion: v\ntools: { wandering: {} }\n");
  await find("before/");
  await editor.press("Escape");
  renameSync(join(editor.folder, "before"), join(editor.folder, "after"));
  await find("after/");
  await editor.press("Escape");
}

async function sharedRules(editor) {
  const including = "including.cloakpipe.yaml";
  writeFileSync(join(editor.folder, "common.cloakpipe.rules.yaml"), "rules:\n  ticket: { max_len: 9 }\n");
  writeFileSync(join(editor.folder, including), "release: other\nversion: v\ninclude: [common.cloakpipe.rules.yaml]\ntools:\n  t: { args: { a: { use: ticket } } }\n");
  await editor.open(including);
  await editor.goTo(5, 28);
  await editor.until(() => editor.press("F12"), ".tab.active", "common.cloakpipe.rules.yaml");
  await editor.goTo(2, 3);
  await editor.press("Delete");
  await editor.seeLine("icket: { max_len: 9 }");
  await editor.open(including);
  await editor.see(squiggle);
}

async function commandsAndRecovery(editor) {
  await editor.open(manifest);
  await editor.command("cloakpipe: Copy the manifest's digest");
  await editor.see(".notification-toast", "Copied sha256:");

  const server = execFileSync("pgrep", ["-g", String(editor.processGroup), "-x", "cloakpipe"], { encoding: "utf8" });
  process.kill(Number(server), "SIGKILL");
  writeFileSync(join(editor.folder, "marked.yaml"), "# cloakpipe: manifest\nrelease: r\n");
  await editor.open("marked.yaml");
  await editor.see(squiggle);

  writeFileSync(join(editor.folder, ".vscode", "settings.json"), JSON.stringify({ "cloakpipe.path": "/no/such/cloakpipe" }));
  await editor.see(".notification-toast", "there is no such program");
}

export const steps = [prepare, squiggleAndFix, hovers, completion, snippet, rename, tests, movedFolder, sharedRules, commandsAndRecovery];
