import { createRequire } from "node:module";
import { HandraiseError } from "./errors.js";

/** The binary that came with this package, unless `HANDRAISE_BIN` names another. */
export function binaryPath(): string {
  if (process.env.HANDRAISE_BIN) return process.env.HANDRAISE_BIN;
  const name = `@handraise/${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "handraise.exe" : "handraise";
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/${file}`);
  } catch {
    throw new HandraiseError(
      `the binary's package, ${name}, was not found: install it beside handraise. From a bundle, keep handraise external or set HANDRAISE_BIN`,
    );
  }
}
