// Follows the walkthrough from an empty folder, by its own buttons.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const squiggle = ".editor-instance .squiggly-error";
const claim = "a task refunds at most 100";

async function follow(editor, title, button) {
  await editor.click(".getting-started-step .step-title", title);
  await editor.click(".getting-started-step.expanded .monaco-button", button);
}

async function createAndFix(editor) {
  await editor.press("F1");
  await editor.page.locator(".quick-input-box input").fill(">Welcome: Open Walkthrough");
  await editor.click(".quick-input-list .monaco-list-row", "Open Walkthrough");
  await editor.see(".quick-input-list .monaco-list-row", "Get started with cloakpipe");
  await editor.click(".quick-input-list .monaco-list-row", "Get started with cloakpipe");
  await editor.click(".getting-started-step.expanded .monaco-button", "Create the manifest");
  await editor.see(squiggle);
  await editor.picture("walkthrough-manifest");
  await follow(editor, "Fix a mistake", "Show the fix");
  await editor.see(".action-widget .monaco-list-row.focused", 'Change to "max_len"');
  await editor.picture("walkthrough-fix");
  await editor.press("Enter");
  await editor.seeLine("max_len: 20");
  await editor.seeNo(squiggle);
}

async function breakAndProve(editor) {
  await follow(editor, "Add a test and a claim", "Create the tests");
  await editor.see(".codelens-decoration", /broken\sby\s2\scalls/);
  await follow(editor, "Run them", "Run the tests");
  await editor.seeTest(claim, "Failed");
  await editor.seeTest("a large refund is refused", "Passed");
  await editor.picture("walkthrough-run");
  await follow(editor, "Close the hole", "Add the limit");
  await editor.seeTest(claim, "Passed");
  await editor.seeNo(".tab.dirty");
  await editor.see('[id="status.problems"][aria-label*="No Problems"]');
  assert.match(readFileSync(join(editor.folder, "refunds.cloakpipe.yaml"), "utf8"), /max_len: 20\n[^]*\n {4}limits: /);
  await editor.picture("walkthrough-limit");
}

export const steps = [createAndFix, breakAndProve];
