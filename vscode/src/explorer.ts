import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { addCoverage, loadCoverage } from "./coverage";
import type { TestsListener } from "./features";
import { type ChosenTests, type Problem, type TestCase, type TestList, testsRequest } from "./protocol";

interface TestsFile {
  item: vscode.TestItem;
  list: TestList;
}

/** Shows the server's tests and claims in the Test Explorer. A file's item has its URI as its id. */
export class Explorer implements TestsListener, vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("cloakpipe", "cloakpipe");
  private readonly runProfile: vscode.TestRunProfile;
  private readonly files = new Map<string, TestsFile>();
  private readonly outdated = new Set<string>();
  private client: LanguageClient | undefined;
  private catchingUp = Promise.resolve();
  private hasNews = false;

  constructor(private readonly log: vscode.LogOutputChannel) {
    const run = (request: vscode.TestRunRequest): Promise<void> => this.run(request);
    this.runProfile = this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, run, true);
    this.controller.createRunProfile("Coverage", vscode.TestRunProfileKind.Coverage, run, true).loadDetailedCoverage = loadCoverage;
  }

  dispose(): void {
    this.controller.dispose();
  }

  changed(client: LanguageClient, uris: string[]): void {
    this.client = client;
    uris.forEach((uri) => this.outdated.add(vscode.Uri.parse(uri).toString()));
    this.catchingUp = this.catchingUp.then(() => this.catchUp(client)).catch((error: unknown) => {
      this.log.warn("The tests were not listed", error);
    });
  }

  clear(): void {
    this.client = undefined;
    this.outdated.clear();
    this.files.clear();
    this.controller.items.replace([]);
  }

  /** Unfolds a file in the Testing view. */
  async reveal(file: vscode.Uri): Promise<void> {
    await this.catchingUp;
    const [first] = this.files.get(file.toString())?.item.children ?? [];
    if (first !== undefined) {
      await vscode.commands.executeCommand("vscode.revealTestInExplorer", first[1]);
    }
  }

  private async catchUp(client: LanguageClient): Promise<void> {
    // A copy, so that steady typing does not keep the results from being shown.
    for (const uri of [...this.outdated]) {
      if (this.outdated.delete(uri)) {
        await this.load(client, uri);
      }
    }
    if (!this.hasNews) {
      return;
    }
    this.hasNews = false;
    // VS Code forgets old runs, so each has every result. A continuous run opens no view while the user types.
    const run = this.controller.createTestRun(new vscode.TestRunRequest(undefined, undefined, this.runProfile, true, true), "Latest results", false);
    for (const { item, list } of this.files.values()) {
      for (const each of list.cases) {
        report(run, client, item, each);
      }
    }
    run.end();
  }

  private async load(client: LanguageClient, id: string): Promise<TestsFile | undefined> {
    const list = await client.sendRequest(testsRequest, { uri: id });
    const before = this.files.get(id);
    this.hasNews ||= resultsOf(list) !== resultsOf(before?.list);
    if (list === null) {
      this.files.delete(id);
      this.controller.items.delete(id);
      return undefined;
    }
    const uri = vscode.Uri.parse(id);
    const item = before?.item ?? this.controller.createTestItem(id, withoutIcons(vscode.workspace.asRelativePath(uri)), uri);
    item.error = list.obstacle?.message;
    item.children.replace(list.cases.map((each) => {
      const child = item.children.get(each.id) ?? this.controller.createTestItem(each.id, withoutIcons(each.name), uri);
      child.range = client.protocol2CodeConverter.asRange(each.range);
      // A screen reader says the description in place of the name, so only what the icon cannot tell gets one.
      child.description = each.hasRun && (each.passes || each.failure !== undefined) ? undefined : each.summary;
      return child;
    }));
    this.controller.items.add(item);
    this.files.set(id, { item, list });
    return { item, list };
  }

  /** Unlike the results that follow edits, a run that the user asks for never shows an earlier result. */
  private async run(request: vscode.TestRunRequest): Promise<void> {
    const client = this.client;
    if (client === undefined) {
      return;
    }
    const run = this.controller.createTestRun(request);
    const chosen: ChosenTests[] = [];
    try {
      for (const uri of new Set(request.include?.map((item) => (item.parent ?? item).id) ?? this.files.keys())) {
        const file = run.token.isCancellationRequested ? undefined : await this.load(client, uri);
        if (file !== undefined) {
          chosen.push({ uri, ids: runFile(run, client, request, file) });
        }
      }
      if (request.profile?.kind === vscode.TestRunProfileKind.Coverage) {
        await addCoverage(run, client, chosen);
      }
    } finally {
      run.end();
    }
  }
}

/** Gives the ids of the tests and claims that the request covers. */
function runFile(run: vscode.TestRun, client: LanguageClient, request: vscode.TestRunRequest, { item, list }: TestsFile): string[] {
  const isAmong = (items: readonly vscode.TestItem[] | undefined, id: string): boolean | undefined =>
    items?.some((other) => other === item || (other.parent === item && other.id === id));
  const cases = list.cases.filter(({ id }) => isAmong(request.include, id) !== false && isAmong(request.exclude, id) !== true);
  for (const each of cases) {
    report(run, client, item, each.hasRun ? each : { ...each, passes: false, failure: undefined });
    run.appendOutput(`${each.name}: ${each.hasRun ? each.summary : "not run"}\r\n`);
  }
  if (list.obstacle !== undefined && (cases.length === list.cases.length || cases.some(({ hasRun }) => !hasRun))) {
    run.errored(item, messageOf(client, list.obstacle));
  }
  return cases.map(({ id }) => id);
}

function report(run: vscode.TestRun, client: LanguageClient, file: vscode.TestItem, { id, passes, failure }: TestCase): void {
  const item = file.children.get(id);
  if (item === undefined) {
    return;
  }
  if (failure !== undefined) {
    run.failed(item, messageOf(client, failure));
  } else if (passes) {
    run.passed(item);
  } else {
    run.skipped(item);
  }
}

function messageOf(client: LanguageClient, { message, location }: Problem): vscode.TestMessage {
  return Object.assign(new vscode.TestMessage(message), { location: client.protocol2CodeConverter.asLocation(location) });
}

/** What a run would show of a file. Most edits leave it the same, and then start no run. */
function resultsOf(list: TestList | null | undefined): string {
  return JSON.stringify(list?.cases.map(({ id, passes, failure, hasRun }) => [id, passes, hasRun, failure?.message, failure?.location.range.start.line]) ?? []);
}

/** In a label, `$(name)` would be an icon. */
function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, "\\$&");
}
