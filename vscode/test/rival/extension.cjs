const vscode = require("vscode");

exports.activate = () => {
  vscode.languages.registerDocumentFormattingEditProvider([{ language: "yaml" }, { pattern: "**/*.yaml" }], {
    provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(new vscode.Position(0, 0), "# by the rival\n")],
  });
};
