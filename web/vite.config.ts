import { defineConfig } from "vitest/config";

export default defineConfig({
  build: {
    target: "es2022",
    // The content security policy allows neither data: URLs nor inline scripts.
    assetsInlineLimit: 0,
    modulePreload: false,
  },
  worker: { format: "es" },
  test: { include: ["src/**/*.test.ts"], setupFiles: ["src/setup.vitest.ts"] },
});
