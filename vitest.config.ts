import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The models in tests are scripted, and a default judge would use up their replies.
    env: { RELIANCE_JUDGE: "off" },
    include: ["test/**/*.test.ts"],
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
