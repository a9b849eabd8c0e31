import { expect, test } from "vitest";
import { formatPrice, orderTotal } from "../src/pricing.js";

test("adds tax", () => {
  expect(orderTotal([{ price: 1000, quantity: 2 }])).toBe(2140);
});

test("formats cents", () => {
  expect(formatPrice(1999)).toBe("$19.99");
});
