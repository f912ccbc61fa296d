// Where the extension departs from what the client library does by itself.
import { DocumentFormattingRequest, type LanguageClient, type StaticFeature } from "vscode-languageclient/node";
import { testsChanged } from "./protocol";

function feature(parts: Partial<StaticFeature>): StaticFeature {
  const nothing = (): void => undefined;
  return { fillClientCapabilities: nothing, initialize: nothing, clear: nothing, getState: () => ({ kind: "static" }), ...parts };
}

/** Pulled diagnostics reach only open files, and an error in a policy matters when only its manifest is open. */
export const pushedDiagnostics = feature({
  fillClientCapabilities: (capabilities): void => {
    delete capabilities.textDocument?.diagnostic;
  },
});

/** The server also reads JSON, TOML and Cedar. As a second formatter of those, it would make VS Code ask which one to use. */
export function formattingOfYamlOnly(client: LanguageClient): StaticFeature {
  return feature({
    preInitialize: (capabilities): void => {
      delete capabilities.documentFormattingProvider;
    },
    initialize: (): void => {
      const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "cloakpipe-yaml" }));
      client.getFeature(DocumentFormattingRequest.method).register({ id: "formatting", registerOptions: { documentSelector } });
    },
  });
}

export interface TestsListener {
  changed(client: LanguageClient, uris: string[]): void;
  /** The server has ended. The next one tells of every file again. */
  clear(): void;
}

export function toldOfTests(client: LanguageClient, listener: TestsListener): StaticFeature {
  return feature({
    fillClientCapabilities: (capabilities): void => {
      capabilities.experimental = { [testsChanged.method]: true };
      client.onNotification(testsChanged, ({ uris }) => {
        listener.changed(client, uris);
      });
    },
    clear: (): void => {
      listener.clear();
    },
  });
}
