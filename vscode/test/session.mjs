// Uses the extension in three folders. Arguments: code-server, Chromium, the .vsix, copies of two examples, and an empty folder.
import * as claims from "./claims.mjs";
import * as editing from "./editing.mjs";
import { withEditor } from "./editor.mjs";
import * as walkthrough from "./walkthrough.mjs";

const [codeServer, browser, vsix, reference, supportAgent, empty] = process.argv.slice(2);

await withEditor({ codeServer, browser, vsix }, async (editor) => {
  for (const [folder, { steps }] of [[reference, editing], [supportAgent, claims], [empty, walkthrough]]) {
    await editor.openFolder(folder);
    for (const step of steps) {
      console.log(step.name);
      await step(editor);
    }
  }
});
