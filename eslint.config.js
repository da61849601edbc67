import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target/", "studio/", "src/studio/page/"] },
  js.configs.recommended,
  { files: ["tools/src/publish/page/**"], languageOptions: { globals: globals.browser } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["web/studio/src/**/*.ts"] })),
  { files: ["web/tests/**", "web/studio/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["editors/vscode/**"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
