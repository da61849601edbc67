const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("zlisp").get("path", "zlisp");
  const options = {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "zlisp" })),
  };
  const client = new LanguageClient("zlisp", { command, args: ["lsp"] }, options);
  context.subscriptions.push(client);
  await client.start();
};
