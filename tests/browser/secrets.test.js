// A secret is masked, and leaves the page only in the answer.

import assert from "node:assert/strict";
import { holds, PHONE, scenario, sees, send } from "./harness.js";
import { drag, paste } from "./pictures.js";
import { DEPLOY_KEY } from "./samples.js";

const SECRET = "sk-live-walrus-4821";
const PEM = "-----BEGIN TEST KEY-----\nd2FscnVz\nb3R0ZXI=\n-----END TEST KEY-----\n";

const secret = (page) => page.getByLabel("Your secret");

/** All that the page shows or keeps, apart from what its fields hold. */
function traces(page) {
  return page.evaluate(() =>
    JSON.stringify([
      document.documentElement.outerHTML,
      location.href,
      history.state,
      localStorage,
      sessionStorage,
    ]),
  );
}

scenario("a secret is masked until it is shown, and is in no call but the answer", async (desk, page) => {
  const carriers = [];
  page.on(
    "request",
    (call) => `${call.url()}${call.postData()}`.includes("walrus") && carriers.push(call.url()),
  );
  const id = await desk.ask(DEPLOY_KEY);
  await desk.open(id);
  await sees(page, "It goes only to the asker");
  assert.equal(await page.getByRole("checkbox", { name: "Remember" }).count(), 0);
  await secret(page).pressSequentially(SECRET);
  assert.equal(await secret(page).getAttribute("type"), "password");
  await page.getByRole("button", { name: "Show the secret" }).click();
  assert.equal(await secret(page).getAttribute("type"), "text");
  await page.getByRole("button", { name: "Hide the secret" }).click();
  assert.equal(await secret(page).getAttribute("type"), "password");
  await page.getByRole("radio", { name: "Staging" }).check();
  await sees(page, "Draft kept");
  await sees(page.locator(".review"), "••••");
  assert.doesNotMatch(await traces(page), /walrus/);
  await send(page);
  await sees(page, "It was given, and is never shown");
  assert.equal(await page.getByText("Skipped").count(), 0);
  assert.doesNotMatch(await traces(page), /walrus/);
  assert.deepEqual(carriers, [`${desk.url}/v1/requests/${id}/answer`]);
  assert.equal((await desk.result(id)).answers[0].text, SECRET);
});

scenario(
  "offline, and after losing a race, the rest of a draft is kept without the secret",
  async (desk, page) => {
    const id = await desk.ask(DEPLOY_KEY);
    await desk.open(id);
    await page.route("**/draft", (route) => route.abort());
    await secret(page).fill(SECRET);
    await page.getByLabel("In your own words").fill("the otter cluster");
    await sees(page, "Draft kept on this device");
    assert.match(await page.evaluate(() => JSON.stringify(localStorage)), /otter/);
    assert.doesNotMatch(await traces(page), /walrus/);
    await desk.run("decline", id);
    await sees(page, /Your draft was not sent.*otter/s);
    assert.doesNotMatch(await traces(page), /walrus/);
  },
);

scenario("a draft from another device leaves the secret that is being typed", async (desk, page) => {
  const id = await desk.ask(DEPLOY_KEY);
  await desk.open(id);
  await secret(page).fill(SECRET);
  const phone = await desk.device(PHONE, id);
  await phone.getByRole("radio", { name: "Staging" }).check();
  await sees(page, "Draft updated from another device");
  await holds(secret(page), SECRET);
  await holds(secret(phone), "");
});

const WAYS = {
  pasted: (page) => paste(page, { text: PEM }),
  "inserted by a phone's keyboard": (page) => page.keyboard.insertText(PEM),
};
for (const [way, enter] of Object.entries(WAYS)) {
  scenario(`a key of several lines that is ${way} arrives with its line breaks`, async (desk, page) => {
    const id = await desk.ask(DEPLOY_KEY);
    await desk.open(id);
    await secret(page).fill("a mistake");
    await page.keyboard.press("Control+A");
    await enter(page);
    await sees(page, "4 lines");
    await send(page);
    assert.equal((await desk.result(id)).answers[0].text, PEM);
  });
}

scenario("a key file that is dropped beside a secret's field is not uploaded", async (desk, page) => {
  const uploads = [];
  page.on("request", (call) => call.url().includes("/attachments") && uploads.push(call.url()));
  await desk.open(await desk.ask(DEPLOY_KEY));
  await (await drag(desk, { name: "key.pem", buffer: PEM }))();
  await sees(page, "“key.pem”, since files are not kept secret");
  assert.deepEqual(uploads, []);
});

scenario("after a failed send, a secret is still in its field and nowhere else", async (desk, page) => {
  const id = await desk.ask(DEPLOY_KEY);
  await desk.open(id);
  await page.route("**/answer", (route) => route.abort(), { times: 1 });
  await secret(page).fill(SECRET);
  await send(page);
  await sees(page, "Not confirmed");
  assert.doesNotMatch(await traces(page), /walrus/);
  await send(page);
  assert.equal((await desk.result(id)).answers[0].text, SECRET);
});
