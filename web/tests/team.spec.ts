// A team that reaches `intake up` by a name, through a proxy, and signs in with its own provider.

import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { test as base, expect, type Page } from "@playwright/test";
import { button, inspect, pdf, pick, rows, writeFile, writeFolder } from "./harness";
import { Account } from "./harness/account";
import { startProvider } from "./harness/provider";
import { Search } from "./harness/search";
import { startStack } from "./harness/stack";

const HOST = "intake.test";

const test = base.extend<object, { team: { address: string; operator: Account } }>({
  launchOptions: ({ launchOptions }, use) =>
    use({ ...launchOptions, args: [...(launchOptions.args ?? []), `--host-resolver-rules=MAP ${HOST} 127.0.0.1`] }),
  team: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const proxy = createServer().listen(0, "127.0.0.1");
      await once(proxy, "listening");
      const address = `http://${HOST}:${(proxy.address() as AddressInfo).port}`;
      const provider = await startProvider();
      const stack = await startStack(`--public-url=${address} --oidc-name=Campus ${provider.flags}`);
      proxy.on("connection", (front) => {
        const back = connect(Number(new URL(stack.url).port), "127.0.0.1");
        front.on("error", () => back.destroy()).pipe(back);
        back.on("error", () => front.destroy()).pipe(front);
      });
      await use({ address, operator: new Account(stack.url, stack.token) });
      await Promise.all([stack.stop(), provider.stop()]);
      proxy.close();
    },
    { scope: "worker", timeout: 300_000 },
  ],
  baseURL: ({ team }, use) => use(team.address),
});

const heading = (page: Page) => page.getByRole("heading", { level: 1 });

async function signOn(page: Page, email: string): Promise<void> {
  await page.getByRole("link", { name: "Sign in with Campus" }).click();
  await expect(heading(page)).toHaveText("The provider");
  await page.getByLabel("Email").fill(email);
  await button(page, "Continue").click();
}

test("only an invited colleague gets in, and does the main job from another address", async ({ page, team }) => {
  const admin = await team.operator.newOrg("Wetlands unit");
  const search = await Search.create(page, admin);
  await page.goto("/users");
  await signOn(page, "ada@example.org");
  await expect(page.getByText("You have no invitation")).toBeVisible();
  await inspect(page, "single-sign-on");

  await page.getByLabel("Or with a token").fill(admin.token);
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Users" }).click();
  await button(page, "Invite…").click();
  await page.getByLabel("Email").fill("Ada@Example.org");
  await page.getByRole("radio", { name: /^Editor/ }).check();
  await button(page, "Invite").click();
  await expect(rows(page, "Users").filter({ hasText: "Ada@Example.org" })).toContainText("Invited");
  await button(page, "Sign out").click();
  await expect(heading(page)).toHaveText("Sign in");

  await search.open();
  await signOn(page, "ada@example.org");
  await expect(page).toHaveURL(team.address + search.path);
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  const put = page.waitForRequest((request) => request.method() === "PUT");
  await search.upload(writeFolder({ "a.pdf": pdf(["Study A"]) }));
  await search.agreesOn("complete");
  expect(new URL((await put).url()).origin).toBe(team.address);
  const link = (await search.studies())[0]?.pdfUrl ?? "";
  const statusOf = (url: string) => page.evaluate(async (url) => (await fetch(url, { cache: "no-store" })).status, url);
  expect(new URL(link).origin).toBe(team.address);
  expect(await statusOf(link)).toBe(200);

  await page.goto(search.path.replace(/searches.*/, "documents"));
  await pick(button(page, "Choose files"), writeFile("lease.txt", "the lease"));
  await expect(rows(page, "Documents")).toContainText("Clean");

  const cookies = await page.context().cookies();
  await button(page, "Sign out").click();
  await expect(heading(page)).toHaveText("Sign in");
  await page.context().addCookies(cookies);
  expect(await statusOf("/api/me")).toBe(401);
});

test("someone whom two organisations have invited chooses one", async ({ page, team }) => {
  for (const name of ["Archive", "Law <b>clinic</b>"]) {
    await (await team.operator.newOrg(name)).send("POST", "/api/invitations", { email: "grace@example.org" });
  }
  await page.goto("/");
  await signOn(page, "grace@example.org");
  await expect(heading(page)).toHaveText("Choose an organisation");
  await page.getByRole("link", { name: "Law <b>clinic</b>" }).click();
  await page.getByLabel("Email").fill("grace@example.org");
  await button(page, "Continue").click();
  await expect(page.getByText("grace@example.org · Law <b>clinic</b>")).toBeVisible();
});
