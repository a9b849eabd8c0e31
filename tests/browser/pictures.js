// Files that are made in code, and the ways in which a person hands one to the page.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { eventually } from "./desk.js";

/** A mock-up of a page: a coloured bar along its top or its left side, and rows of text. */
export function png(bar = "top", width = 1600, height = 1000) {
  const rows = Buffer.alloc((width * 3 + 1) * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const isBar = bar === "top" ? y < height / 6 : x < width / 5;
      const isText = x > width / 4 && x < width * 0.9 && y > height / 4 && y % 120 < 40;
      const colour = isBar ? [58, 71, 201] : isText ? [200, 200, 205] : [255, 255, 255];
      rows.set(colour, y * (width * 3 + 1) + 1 + x * 3);
    }
  }
  const number = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type, ...parts) => {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return Buffer.concat([number(body.length - 4), body, number(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", number(width), number(height), Buffer.of(8, 2, 0, 0, 0)),
    chunk("IDAT", deflateSync(rows)),
    chunk("IEND"),
  ]);
}

/** A file as a call holds it. */
export function attachment(name, mediaType, content) {
  return { name, mediaType, data: Buffer.from(content).toString("base64") };
}

export const SHOT = { name: "shot.png", mimeType: "image/png", buffer: png("left", 320, 200) };
export const LOG = { name: "build.log", mimeType: "text/plain", buffer: Buffer.from("it broke\n") };

export const LAYOUTS = {
  attachments: [
    attachment("today.png", "image/png", png("top", 900, 500)),
    attachment("brief.pdf", "application/pdf", "%PDF".repeat(3000)),
  ],
  question: "Which layout?",
  recommended: 1,
  options: [
    { label: "Top bar", attachments: [attachment("top.png", "image/png", png("top"))] },
    {
      label: "Sidebar",
      description: "There is room for more links.",
      attachments: [attachment("side.png", "image/png", png("left"))],
    },
    { label: "Neither" },
  ],
};

/** Writes files to the desk's folder, and gives their paths. One without a buffer is a folder. */
export async function onDisk(desk, ...files) {
  const paths = files.map(({ name }) => join(desk.home, name));
  await Promise.all(files.map(({ buffer }, n) => (buffer ? writeFile(paths[n], buffer) : mkdir(paths[n]))));
  return paths;
}

export async function pick(page, ...files) {
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Attach files" }).click();
  await (await chooser).setFiles(files);
}

/** Puts text, a PNG or both on the browser's clipboard, and presses the keys that paste. */
export async function paste(page, { text, picture }) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const copy = ([text, picture]) =>
    navigator.clipboard.write([
      new ClipboardItem({
        ...(text && { "text/plain": new Blob([text], { type: "text/plain" }) }),
        ...(picture && { "image/png": new Blob([Uint8Array.from(picture)], { type: "image/png" }) }),
      }),
    ]);
  await page.evaluate(copy, [text, picture && [...picture]]);
  await page.keyboard.press("Control+V");
}

/** Drags files from the disk over the page, and gives the function that lets go. */
export async function drag(desk, ...files) {
  const browser = await desk.context.newCDPSession(desk.page);
  const data = { items: [], files: await onDisk(desk, ...files), dragOperationsMask: 1 };
  const move = (type) => browser.send("Input.dispatchDragEvent", { type, x: 800, y: 300, data });
  await move("dragEnter");
  await move("dragOver");
  return () => move("drop");
}

/** Waits until a picture has been drawn, and gives its width in its own pixels. */
export function drawnWidth(holder) {
  return eventually(`${holder} shows a picture`, () =>
    holder.locator("img").evaluate((image) => image.naturalWidth),
  );
}
