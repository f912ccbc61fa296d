import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { type ChosenTests, coverageRequest } from "./protocol";

const details = new WeakMap<vscode.FileCoverage, vscode.StatementCoverage[]>();

/** Each rule, condition and policy is a statement, and the ways in which it can go are its branches. */
export async function addCoverage(run: vscode.TestRun, client: LanguageClient, files: ChosenTests[]): Promise<void> {
  const byFile = new Map<string, vscode.StatementCoverage[]>();
  for (const { location, branches } of await client.sendRequest(coverageRequest, { files })) {
    const range = client.protocol2CodeConverter.asRange(location.range);
    const statements = byFile.get(location.uri) ?? [];
    const ways = branches.map(({ label, isTaken }) => new vscode.BranchCoverage(isTaken, range, label));
    statements.push(new vscode.StatementCoverage(branches.some(({ isTaken }) => isTaken), range, ways));
    byFile.set(location.uri, statements);
  }
  for (const [uri, statements] of byFile) {
    const file = vscode.FileCoverage.fromDetails(vscode.Uri.parse(uri), statements);
    details.set(file, statements);
    run.addCoverage(file);
  }
}

export function loadCoverage(_run: vscode.TestRun, file: vscode.FileCoverage): Promise<vscode.StatementCoverage[]> {
  return Promise.resolve(details.get(file) ?? []);
}
