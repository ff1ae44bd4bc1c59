import { expect, test, vi } from "vitest";
import { conversationsIn } from "./conversations.js";
import { requests } from "./requests.js";

vi.mock("ai", () => import("ai7"));
vi.mock("ai/test", () => import("ai7/test"));

test("these tests run on version 7", async () => {
  expect((await import("ai")).generateText).toBe((await import("ai7")).generateText);
});

conversationsIn("ai");
requests();
