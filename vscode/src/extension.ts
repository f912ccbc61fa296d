import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import { Explorer } from "./explorer";
import { languages, manifestGlob, pluginGlob, Server, testsGlob } from "./server";
import { registerWalkthrough } from "./walkthrough";

const marker = /(^|\s)#\s*cloakpipe:\s*manifest(\s|$)|^apiVersion:\s*["']?cloakpipe\.(co|dev)\//m;

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("cloakpipe", { log: true });
  const explorer = new Explorer(log);
  const own = (server = new Server(context.extensionPath, log, explorer));

  // Each file is claimed once, so that the user can give it back to YAML.
  const claimed = new Set<string>();
  const notice = async (document: vscode.TextDocument): Promise<void> => {
    if (languages.includes(document.languageId) || vscode.languages.match({ pattern: pluginGlob }, document) > 0) {
      await own.start();
    } else if (!claimed.has(document.uri.toString()) && isMarked(document)) {
      claimed.add(document.uri.toString());
      await vscode.languages.setTextDocumentLanguage(document, "cloakpipe-yaml");
    }
  };

  context.subscriptions.push(
    log,
    explorer,
    ...registerWalkthrough(context.extensionUri, own, explorer),
    vscode.workspace.onDidOpenTextDocument(notice),
    vscode.workspace.onDidSaveTextDocument(notice),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.isUntitled && notice(document)),
    vscode.workspace.onDidCloseTextDocument((document) => document.isClosed && claimed.delete(document.uri.toString())),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("cloakpipe.path") && own.restart()),
    vscode.commands.registerCommand("cloakpipe.restart", async () => {
      await own.restart();
    }),
    vscode.commands.registerCommand("cloakpipe.showLog", () => {
      log.show();
    }),
    vscode.commands.registerCommand("cloakpipe.copyDigest", () => copyDigest(own)),
    vscode.commands.registerCommand("cloakpipe.runTests", () => runTests(own)),
  );
  await Promise.all(vscode.workspace.textDocuments.map(notice));
  const found = await Promise.all([manifestGlob, testsGlob].map((glob) => vscode.workspace.findFiles(glob, "**/node_modules/**", 1)));
  if (found.flat().length > 0) {
    await own.start();
  }
}

/** A new buffer is plain text until VS Code guesses its language. */
function isMarked(document: vscode.TextDocument): boolean {
  const mayBeYaml = document.languageId === "yaml" || (document.isUntitled && document.languageId === "plaintext");
  return mayBeYaml && marker.test(document.getText(new vscode.Range(0, 0, 10, 0)));
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

/** The server shows the result itself. */
async function runTests(on: Server): Promise<void> {
  const [document, client] = [vscode.window.activeTextEditor?.document, await on.start()];
  if (document !== undefined) {
    await client?.sendRequest(ExecuteCommandRequest.type, { command: "cloakpipe.test", arguments: [document.uri.toString()] });
  }
}

async function copyDigest(from: Server): Promise<void> {
  const [document, client] = [vscode.window.activeTextEditor?.document, await from.start()];
  if (document === undefined || client === undefined) {
    return;
  }
  try {
    const digest: unknown = await client.sendRequest(ExecuteCommandRequest.type, { command: "cloakpipe.digest", arguments: [document.uri.toString()] });
    await vscode.env.clipboard.writeText(String(digest));
    void vscode.window.showInformationMessage(`Copied ${String(digest)}`);
  } catch (error) {
    void vscode.window.showWarningMessage(`Nothing was copied: ${(error as Error).message}.`);
  }
}
