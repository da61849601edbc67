import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  { files: ["tools/src/publish/page/**"], languageOptions: { globals: globals.browser } },
  { files: ["web/tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["editors/vscode/**"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
