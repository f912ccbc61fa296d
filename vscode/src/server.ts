import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { formattingOfYamlOnly, pushedDiagnostics, type TestsListener, toldOfTests } from "./features";

export const languages = ["cloakpipe-yaml", "cloakpipe-json", "cedar"];
export const manifestGlob = "**/{cloakpipe.manifest,*.cloakpipe.manifest,*.cloakpipe}.{yaml,yml,json}";
export const testsGlob = "**/{cloakpipe.tests,*.cloakpipe.tests}.{yaml,yml}";
// Other tools use this name too. The server tells which files are ours.
export const pluginGlob = "**/manifest.toml";

const documentSelector = [
  ...languages.map((language) => ({ scheme: "file", language })),
  ...[manifestGlob, pluginGlob, "**/task-context.json"].map((pattern) => ({ scheme: "file", pattern })),
  { scheme: "untitled", language: "cloakpipe-yaml" },
];

/** Runs the language server. Its client restarts it after a crash. */
export class Server {
  private client: Promise<LanguageClient | undefined> | undefined;

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.LogOutputChannel,
    private readonly tests: TestsListener,
  ) {}

  /** Gives undefined if it cannot start, which the user has then been told. */
  start(): Promise<LanguageClient | undefined> {
    return (this.client ??= this.launch());
  }

  restart(): Promise<LanguageClient | undefined> {
    return (this.client = this.stop().then(() => this.launch()));
  }

  async stop(): Promise<void> {
    const client = await this.client;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn("The server did not stop cleanly", error);
    });
  }

  private async launch(): Promise<LanguageClient | undefined> {
    const command = this.program();
    // Not in the workspace, where Windows would look for the program first.
    const options = { cwd: this.extensionPath };
    try {
      const { stdout } = await promisify(execFile)(command, ["--version"], { ...options, timeout: 30_000 });
      this.log.info(`${command}: ${stdout.trim()}`);
    } catch (error) {
      void this.tellOfMissing(command, error as NodeJS.ErrnoException);
      return undefined;
    }
    const client = new LanguageClient("cloakpipe", "cloakpipe", { command, args: ["lsp"], options }, { documentSelector, outputChannel: this.log });
    client.registerFeatures([pushedDiagnostics, formattingOfYamlOnly(client), toldOfTests(client, this.tests)]);
    await client.start().catch((error: unknown) => {
      this.log.error("The server did not start", error);
    });
    return client;
  }

  private program(): string {
    const chosen = vscode.workspace.getConfiguration("cloakpipe").get<string>("path", "").trim();
    if (chosen === "") {
      return path.join(this.extensionPath, "server", process.platform === "win32" ? "cloakpipe.exe" : "cloakpipe");
    }
    const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
    return folder !== undefined && chosen !== path.basename(chosen) ? path.resolve(folder, chosen) : chosen;
  }

  private async tellOfMissing(command: string, error: NodeJS.ErrnoException): Promise<void> {
    this.log.error(error.message);
    const why = error.code === "ENOENT" ? "there is no such program" : "it does not run here; the log says why";
    const advice = "Fix the setting cloakpipe.path, or clear it and install the extension's build for this platform.";
    if (await vscode.window.showErrorMessage(`cloakpipe cannot start ${command}: ${why}. ${advice}`, "Open the setting")) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "cloakpipe.path");
    }
  }
}
