// Pictures and other files, from the asker and from the person.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import {
  DESKTOP,
  eventually,
  holdCalls,
  holds,
  PHONE,
  read,
  scenario,
  sees,
  send,
  watchSends,
} from "./harness.js";
import { attachment, drag, drawnWidth, LAYOUTS, LOG, onDisk, paste, pick, SHOT } from "./pictures.js";
import { APPROVAL, DATABASE } from "./samples.js";

const UPLOADS = "**/attachments?*";
const MIB = 2 ** 20;

const picture = (page, name) => page.getByRole("button", { name: new RegExp(`^Enlarge.* ${name}$`) });
const link = (page, name) => page.getByRole("link", { name: new RegExp(`^${name}`) });
const names = ({ attachments = [] }) => attachments.map(({ name }) => name);
const sized = (name, size) => ({ name, mimeType: "application/zip", buffer: Buffer.alloc(size, name) });

function watch(page, pattern) {
  const calls = [];
  page.on("request", (request) => pattern.test(request.url()) && calls.push(request.url()));
  return calls;
}

async function downloaded(page, anchor) {
  const [download] = await Promise.all([page.waitForEvent("download"), anchor.click()]);
  return readFile(await download.path());
}

function drafted(desk, id, expected) {
  return eventually(`the draft has ${expected}`, async () => {
    const { draft } = await desk.api("owner", "person", "GET", `/v1/requests/${id}/draft`);
    return String(names(draft ?? {}).sort()) === String(expected);
  });
}

for (const viewport of [PHONE, DESKTOP]) {
  scenario(
    `at ${viewport.width} px options' pictures stand side by side, and the list loads none`,
    async (desk, page) => {
      const loads = watch(page, /\/attachments\//);
      await desk.ask(DATABASE);
      await desk.ask(LAYOUTS);
      await desk.open();
      await page.getByRole("link", { name: "Which layout?" }).waitFor();
      assert.deepEqual(loads, []);
      await page.getByRole("link", { name: "Which layout?" }).click();
      assert.equal(await drawnWidth(picture(page, "today.png")), 900);
      const [top, side] = [picture(page, "top.png"), picture(page, "side.png")];
      await side.scrollIntoViewIfNeeded();
      assert.deepEqual([await drawnWidth(top), await drawnWidth(side)], [1600, 1600]);
      const [left, right] = [await top.boundingBox(), await side.boundingBox()];
      assert.equal(left.y, right.y);
      assert.ok(left.x + left.width < right.x);
    },
    { viewport },
  );
}

scenario("the viewer shows a picture at full size by keyboard, and chooses nothing", async (desk, page) => {
  await desk.open(await desk.ask(LAYOUTS));
  await picture(page, "top.png").press("Enter");
  const viewer = page.getByRole("dialog");
  await viewer.getByRole("img", { name: "Top bar" }).waitFor();
  await page.keyboard.press("ArrowRight");
  await sees(viewer, /side\.png · .* · 2 of 2/);
  await drawnWidth(viewer);
  const box = () => viewer.getByRole("img", { name: "Sidebar" }).boundingBox();
  assert.ok((await box()).height < DESKTOP.height);
  await viewer.getByRole("button", { name: "Actual size" }).press("Space");
  assert.equal((await box()).width, 1600);
  await page.keyboard.press("1");
  await page.keyboard.press("Escape");
  await picture(page, "top.png").and(page.locator(":focus")).waitFor();
  assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
});

scenario("SVG, HTML and a false picture are downloads, and a name is text", async (desk, page) => {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`;
  const attachments = [
    attachment("logo.svg", "image/svg+xml", svg),
    attachment("<img src=x>.html", "text/html", "<script>alert(1)</script>"),
    attachment("false.png", "image/png", svg),
  ];
  await desk.open(await desk.ask({ ...DATABASE, attachments }));
  await link(page, "<img src=x>.html 25 bytes").waitFor();
  await link(page, "false.png").waitFor();
  assert.equal(await page.locator("article img").count(), 0);
  assert.equal(String(await downloaded(page, link(page, "logo.svg"))), svg);
});

scenario("a picture that cannot be drawn says so, and is offered as a download", async (desk, page) => {
  const attachments = [attachment("cut.png", "image/png", SHOT.buffer.subarray(0, 20))];
  await desk.open(await desk.ask({ ...DATABASE, attachments }));
  await link(page, "cut.png It could not be shown").waitFor();
});

scenario("a pasted screenshot goes with the choice, and is on the receipt", async (desk, page) => {
  const id = await desk.ask(LAYOUTS);
  await desk.open(id);
  await page.getByRole("radio", { name: "Sidebar" }).check();
  await page.getByRole("checkbox", { name: "Remember" }).check();
  await page.getByLabel("In your own words").focus();
  await paste(page, { picture: SHOT.buffer });
  assert.equal(await drawnWidth(picture(page, "image.png")), 320);
  await page.getByRole("checkbox", { name: "Remember", checked: false, disabled: true }).waitFor();
  await send(page);
  await sees(page, "Attached to the answer");
  await picture(page, "image.png").scrollIntoViewIfNeeded();
  assert.equal(await drawnWidth(picture(page, "image.png")), 320);
  const result = await desk.result(id);
  assert.deepEqual(result.answers[0].selected, ["Sidebar"]);
  assert.deepEqual([names(result), result.attachments[0].mediaType], [["image.png"], "image/png"]);
  assert.equal(await page.getByText("Your draft was not sent").count(), 0);
});

scenario("in a field, text wins over a picture beside it, unless it only names it", async (desk, page) => {
  const uploads = watch(page, /attachments\?/);
  await desk.open(await desk.ask(DATABASE));
  const words = page.getByLabel("In your own words");
  await words.focus();
  await paste(page, { text: "plain, " });
  await paste(page, { text: "cells", picture: SHOT.buffer });
  await holds(words, "plain, cells");
  await sees(page, "Draft kept");
  assert.deepEqual(uploads, []);
  await paste(page, { text: "/home/ada/image.png", picture: SHOT.buffer });
  await page.getByRole("button", { name: "Remove image.png" }).and(page.locator(".picture + *")).click();
  await holds(words, "plain, cells");
  await paste(page, { text: "cells", picture: SHOT.buffer });
  await picture(page, "image.png").waitFor();
});

scenario("dropped files alone are an answer, and a folder is refused with the cause", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const drop = await drag(desk, SHOT, LOG, { name: "src" });
  await page.locator(".dropping").waitFor();
  await drop();
  await sees(page, "it is a folder");
  assert.equal(await page.locator(".dropping").count(), 0);
  await page.getByRole("button", { name: "Remove src" }).click();
  await send(page);
  await sees(page, "Answered by");
  assert.deepEqual(names(await desk.record(id)).sort(), ["build.log", "shot.png"]);
  assert.deepEqual(await downloaded(page, link(page, "build.log")), LOG.buffer);
});

scenario(
  "a phone offers its camera, also to a person who signed in with a token",
  async (desk, page) => {
    const id = await desk.ask(LAYOUTS);
    await page.goto(`${desk.url}/#request=${id}`);
    const token = await desk.run("token", "create", "--role", "person", "--name", "Zoë M");
    await page.getByLabel("Or paste a link").fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
    assert.equal(await drawnWidth(picture(page, "today.png")), 900);
    const [camera] = await Promise.all([
      page.waitForEvent("filechooser"),
      page.getByRole("button", { name: "Take a photo" }).tap(),
    ]);
    assert.equal(await camera.element().getAttribute("capture"), "environment");
    await camera.setFiles({ ...SHOT, name: "a&b #1 ü.png" });
    await send(page);
    await sees(page, "Answered by Zoë M");
    assert.deepEqual(names(await desk.record(id)), ["a&b #1 ü.png"]);
  },
  { viewport: PHONE },
);

scenario(
  "files are in the draft, so they outlive a reload and follow to another device",
  async (desk, page) => {
    const id = await desk.ask(DATABASE);
    await desk.open(id);
    await pick(page, SHOT, SHOT);
    await drafted(desk, id, ["shot.png"]);
    await sees(page, "Draft kept");
    await page.reload();
    assert.equal(await drawnWidth(picture(page, "shot.png")), 320);
    const phone = await desk.device(PHONE, id);
    await pick(phone, LOG);
    await link(page, "build.log").waitFor();
    await page.getByRole("button", { name: "Remove shot.png" }).press("Enter");
    await page.getByRole("button", { name: "Attach files" }).and(page.locator(":focus")).waitFor();
    await picture(phone, "shot.png").waitFor({ state: "detached" });
    await drafted(desk, id, ["build.log"]);
  },
);

scenario("a file past a limit is refused with the cause, and is not uploaded", async (desk, page) => {
  const uploads = watch(page, /attachments\?/);
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  const large = [
    sized("huge", 10 * MIB + 1),
    sized("a", 10 * MIB),
    sized("b", 10 * MIB),
    sized("c", 6 * MIB),
  ];
  await pick(page, ...(await onDisk(desk, ...large)));
  await sees(page, "“huge”, since a file may have at most 10 MiB");
  await sees(page, "“c”, since an answer's files may have at most 25 MiB together");
  await pick(page, ...Array.from({ length: 19 }, (_, n) => sized(`n${n}`, 1)));
  await sees(page, "“n18”, since an answer may have at most 20 files");
  await send(page);
  await sees(page, "Answered by");
  assert.equal(uploads.length, 20);
  assert.equal(names(await desk.record(id)).length, 20);
});

scenario("Send waits for an upload, also one that began before the person left", async (desk, page) => {
  const [id, sends] = [await desk.ask(DATABASE), watchSends(page)];
  await desk.ask({ question: "Another?" });
  await desk.open(id);
  const next = await holdCalls(page, UPLOADS);
  await pick(page, SHOT);
  const upload = await next();
  await page.getByRole("link", { name: "Another?" }).click();
  await page.getByRole("link", { name: "Which database?" }).click();
  await page.getByRole("progressbar", { name: "Uploading shot.png" }).waitFor();
  await send(page);
  await page.getByRole("button", { name: "Uploading…" }).waitFor();
  assert.deepEqual(sends, []);
  await upload.continue();
  await sees(page, "Answered by");
  assert.deepEqual(names(await desk.record(id)), ["shot.png"]);
});

scenario("a failed upload is said, and holds the answer back until it is tried again", async (desk, page) => {
  const [id, sends] = [await desk.ask(DATABASE), watchSends(page)];
  await desk.open(id);
  await page.getByRole("radio", { name: "SQLite" }).check();
  const next = await holdCalls(page, UPLOADS);
  await pick(page, LOG);
  await send(page);
  await (await next()).abort();
  await sees(page, "Not attached: the server cannot be reached");
  await sees(page, "Not sent: “build.log” is not attached");
  assert.deepEqual(sends, []);
  await page.getByRole("button", { name: "Try again" }).click();
  await (await next()).continue();
  await send(page);
  await sees(page, "Answered by");
  assert.deepEqual(names(await desk.record(id)), ["build.log"]);
});

scenario("an upload that fails out of sight is said, and a removed one is not sent", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.ask({ question: "Another?" });
  await desk.open(id);
  const next = await holdCalls(page, UPLOADS);
  await pick(page, LOG);
  await page.getByRole("link", { name: "Another?" }).click();
  await page.getByLabel("Your answer").waitFor();
  await (await next()).abort();
  await sees(page, "build.log is not attached: the server cannot be reached");
  await link(page, "build.log").click();
  await page.getByRole("button", { name: "Remove build.log" }).click();
  await page.getByRole("radio", { name: "SQLite" }).check();
  await send(page);
  await sees(page, "Answered by");
  assert.deepEqual(names(await desk.record(id)), []);
});

scenario("when another answer comes first, the person is told of their files", async (desk, page) => {
  const id = await desk.ask(DATABASE);
  await desk.open(id);
  await pick(page, LOG);
  await drafted(desk, id, ["build.log"]);
  const next = await holdCalls(page, UPLOADS);
  await pick(page, SHOT);
  await next();
  await desk.run("answer", id, "SQLite");
  await sees(page, /Your draft was not sent.*Attached: build\.log/);
  await sees(page, "“shot.png” was not attached in time");
});

scenario("a file alone decides no approval, but goes with the decision", async (desk, page) => {
  const sends = watchSends(page);
  const questions = [...APPROVAL.questions, { question: "Tell the team?" }];
  await desk.open(await desk.ask({ ...APPROVAL, questions }));
  await pick(page, LOG);
  await send(page);
  await sees(page, "Nothing is answered yet");
  assert.deepEqual(sends, []);

  const id = await desk.ask(APPROVAL);
  await page.goto(`${desk.url}/#request=${id}`);
  await page.getByLabel("Reason to deny").waitFor();
  await pick(page, SHOT);
  await read();
  await page.getByRole("button", { name: "Deny" }).click();
  await sees(page, "Denied by");
  assert.deepEqual(names(await desk.record(id)), ["shot.png"]);
});
