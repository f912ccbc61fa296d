// The server's own methods, which lsp/explorer.go serves.
import { type Location, NotificationType, type Range, RequestType } from "vscode-languageclient/node";

export interface Problem {
  location: Location;
  message: string;
}

/** A test or a claim. Its last result is `passes` or `failure`, and it has neither if it has never run. */
export interface TestCase {
  id: string;
  name: string;
  range: Range;
  summary: string;
  passes: boolean;
  failure?: Problem;
  hasRun: boolean;
}

export interface TestList {
  cases: TestCase[];
  /** The first error that keeps any of them from running. */
  obstacle?: Problem;
}

export interface ChosenTests {
  uri: string;
  ids: string[];
}

/** A rule, a condition or a policy. */
export interface CoveredSubject {
  location: Location;
  branches: { label: string; isTaken: boolean }[];
}

export const testsChanged = new NotificationType<{ uris: string[] }>("cloakpipe/testsChanged");
export const testsRequest = new RequestType<{ uri: string }, TestList | null, void>("cloakpipe/tests");
export const coverageRequest = new RequestType<{ files: ChosenTests[] }, CoveredSubject[], void>("cloakpipe/coverage");
