import { createRequire } from "node:module";
import { HandraiseError } from "./errors.js";

/** The binary that the library drives: the one that `HANDRAISE_BIN` names, or else its own. */
export function binaryPath(): string {
  return (
    process.env.HANDRAISE_BIN || ownBinary(". From a bundle, keep handraise external or set HANDRAISE_BIN")
  );
}

/** The binary that came with this package. `advice` ends the error if it is missing. */
export function ownBinary(advice = ""): string {
  const name = `@handraise/${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "handraise.exe" : "handraise";
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/${file}`);
  } catch {
    throw new HandraiseError(
      `the binary's package, ${name}, was not found: install it beside handraise${advice}`,
    );
  }
}
