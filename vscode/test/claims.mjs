// Breaks and mends a claim of examples/support-agent, and follows it in the Test Explorer.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const manifest = "cloakpipe.manifest.yaml";
const tests = "cloakpipe.tests.yaml";
const claim = "no more than 100 is refunded without a person";
const row = ".test-explorer .monaco-list-row";

/** The place of some text in a file as it was committed, as Editor.goTo takes it. */
function placeOf(editor, name, text) {
  const lines = execFileSync("git", ["show", `HEAD:${name}`], { cwd: editor.folder, encoding: "utf8" }).split("\n");
  const index = lines.findIndex((line) => line.includes(text));
  assert.ok(index >= 0, `${name} lacks ${text}`);
  return [index + 1, lines[index].indexOf(text) + 1];
}

function commit({ folder }) {
  for (const args of [["init", "-q"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "The example"]]) {
    execFileSync("git", args, { cwd: folder });
  }
}

async function closedFiles(editor) {
  await editor.click(".activitybar .codicon-test-view-icon");
  await editor.seeTest(tests, "Passed");
  await editor.click(`${row} .monaco-tl-twistie`);
  await editor.seeTest(claim, "Passed");
  const other = join(editor.folder, "other.cloakpipe.tests.yaml");
  writeFileSync(other, "tests:\n  - { name: a, tool: close_ticket, expect: allow }\n");
  await editor.seeTest("other.cloakpipe.tests.yaml", "Failed");
  rmSync(other);
  await editor.seeNo(row, "other.cloakpipe.tests.yaml");
}

async function coverage(editor) {
  await editor.pick(manifest, manifest);
  await editor.see(".tab.active", manifest);
  await editor.command("Test: Run All Tests with Coverage");
  await editor.see(".coverage-deco-gutter.coverage-deco-miss");
  await editor.command("View: Toggle Panel Visibility");
  await editor.goTo(...placeOf(editor, manifest, "one_of_result"));
  await editor.see(".coverage-deco-gutter.coverage-deco-hit");
  await editor.picture("coverage");
  await editor.command("Test: Clear Coverage");
}

async function unsavedEdit(editor) {
  await editor.goTo(...placeOf(editor, manifest, "- { sum: amount, max: 100,"));
  await editor.press("Control+Shift+K");
  await editor.seeTest(claim, "Failed");
  await editor.see(".tab.dirty", manifest);
  await editor.see(".codelens-decoration", /wider/);
  await editor.picture("explorer");
}

async function portrait(editor) {
  await editor.command("View: Toggle Primary Side Bar Visibility");
  await editor.press("Control+2");
  await editor.pick(tests, tests);
  await editor.see(".codelens-decoration", /broken\sby\s\d\scalls/);
  const usual = editor.page.viewportSize();
  await editor.page.setViewportSize({ width: 1440, height: 560 });
  await editor.goTo(...placeOf(editor, tests, `name: ${claim}`));
  await editor.until(() => editor.press("Control+K", "Control+I"), ".monaco-hover", "They add up to 101");
  await editor.picture("claim");
  await editor.press("Escape");
  await editor.page.setViewportSize(usual);
}

async function runOne(editor) {
  await editor.command("Test: Run Test at Cursor");
  await editor.see(".test-output-peek-tree .monaco-list-row", claim);
  await editor.seeNo(".test-output-peek-tree .monaco-list-row", "a small refund goes through");
  await editor.command("Test: Peek Output");
  await editor.see(".test-output-peek-message-container", /2\.\sissue_refund/);
  await editor.picture("failure");
  await editor.press("Escape", "Control+1", "Control+Z");
  await editor.seeNo(".codelens-decoration", /broken/);
}

async function choose(editor, text, title) {
  await editor.goTo(...placeOf(editor, manifest, text));
  await editor.until(() => editor.press("Control+."), ".action-widget .monaco-list-row", title);
  await editor.picture(title.toLowerCase().replaceAll(" ", "-"));
  // The widget ignores the pointer until it has moved.
  const { x, y } = await editor.page.locator(".action-widget .monaco-list-row", { hasText: title }).boundingBox();
  await editor.page.mouse.move(x + 40, y + 8, { steps: 3 });
  await editor.click(".action-widget .monaco-list-row", title);
}

async function actions(editor) {
  await editor.command("View: Join All Editor Groups");
  await editor.command("View: Toggle Panel Visibility");
  await editor.pick(manifest, manifest);
  await choose(editor, "send_email:", "Mark what no test covers");
  await editor.see(".editor-instance .squiggly-info");
  await choose(editor, "body: {", "block style");
  await editor.seeLine(/^\s*max_len:\s4000$/);
  await editor.press("Control+Z");
  await choose(editor, "send_email:", "Add tests for this tool");
  await editor.see(".notification-toast", /Added \d+ tests/);
  await editor.seeLine("send_email goes through");
  await editor.picture("written-tests");
  await editor.command("File: Save All Files");
  await editor.seeNo(".tab.dirty");
}

async function unsavedBufferAndFormat(editor) {
  await editor.command("View: Close All Editors");
  await editor.press("Control+Alt+N");
  await editor.see(".editor-instance .monaco-editor.focused");
  await editor.page.keyboard.insertText("release:    r # cloakpipe: manifest");
  await editor.see(".editor-instance .squiggly-error");
  await editor.command("Format Document");
  await editor.seeLine(/^release:\sr\s#/);

  // The rival formats other YAML, and offers to format ours too.
  for (const [name, formatted] of [["other.yaml", "by the rival"], ["loose.cloakpipe.yaml", /^release:\sloose/]]) {
    writeFileSync(join(editor.folder, name), "release:    loose\n");
    await editor.pick(join(editor.folder, name), name);
    await editor.seeLine("loose");
    await editor.until(() => editor.press("Control+Shift+I"), ".editor-instance .view-line", formatted);
  }
  await editor.seeNo(".editor-instance .view-line", "by the rival");
}

export const steps = [commit, closedFiles, coverage, unsavedEdit, portrait, runOne, actions, unsavedBufferAndFormat];
