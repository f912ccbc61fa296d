// The buttons of the walkthrough, which package.json describes. They work on a sample, and leave the user's own files alone.
import * as vscode from "vscode";
import type { Explorer } from "./explorer";
import type { Server } from "./server";

const manifest = { name: "refunds.cloakpipe.yaml", sample: "manifest.yaml" };
const tests = { name: "refunds.cloakpipe.tests.yaml", sample: "tests.yaml" };
const limit = "    limits: [{ sum: amount, max: 100, per: task, then: approve }]\n";

export function registerWalkthrough(extension: vscode.Uri, server: Server, explorer: Explorer): vscode.Disposable[] {
  /** Writes a sample unless its file is there, so that the steps work in any order. */
  const open = async (folder: vscode.Uri, { name, sample }: typeof manifest): Promise<vscode.TextEditor> => {
    const uri = vscode.Uri.joinPath(folder, name);
    const creation = new vscode.WorkspaceEdit();
    creation.createFile(uri, { ignoreIfExists: true, contents: await vscode.workspace.fs.readFile(vscode.Uri.joinPath(extension, "walkthrough", sample)) });
    await vscode.workspace.applyEdit(creation);
    await server.start();
    return vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Two, preview: false });
  };
  const steps: Record<string, (folder: vscode.Uri) => Promise<unknown>> = {
    createManifest: (folder) => open(folder, manifest),
    showFix: async (folder) => showFix(await open(folder, manifest)),
    createTests: async (folder) => {
      await open(folder, manifest);
      await open(folder, tests);
    },
    runTests: async (folder) => {
      await vscode.commands.executeCommand("workbench.view.testing.focus");
      await vscode.commands.executeCommand("testing.runAll");
      await explorer.reveal(vscode.Uri.joinPath(folder, tests.name));
    },
    addLimit: async (folder) => addLimit(await open(folder, manifest)),
  };
  return Object.entries(steps).map(([name, step]) => vscode.commands.registerCommand(`cloakpipe.walkthrough.${name}`, async () => {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
    if (folder !== undefined) {
      await step(folder);
    } else if (await vscode.window.showInformationMessage("The sample needs a folder for its files. An empty one will do.", "Open a folder")) {
      await vscode.commands.executeCommand("vscode.openFolder");
    }
  }));
}

async function showFix(editor: vscode.TextEditor): Promise<void> {
  const mistake = vscode.languages.getDiagnostics(editor.document.uri).find(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
  if (mistake === undefined) {
    void vscode.window.showInformationMessage("Nothing is underlined in red. Misspell a key, and try again.");
    return;
  }
  editor.selection = new vscode.Selection(mistake.range.start, mistake.range.start);
  editor.revealRange(mistake.range);
  await vscode.commands.executeCommand("editor.action.quickFix");
}

async function addLimit(editor: vscode.TextEditor): Promise<void> {
  const { document } = editor;
  const text = document.getText();
  if (!text.includes("limits:")) {
    await editor.edit((edit) => {
      edit.insert(document.positionAt(text.length), text.endsWith("\n") ? limit : `\n${limit}`);
    });
  }
  await document.save();
}
