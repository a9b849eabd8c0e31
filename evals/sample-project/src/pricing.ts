import { TAX_RATE } from "./config.js";

export interface Item {
  price: number;
  quantity: number;
}

export function orderTotal(items: Item[]): number {
  let sum = 0;
  for (let i = 0; i < items.length; i++) {
    sum += items[i].price * items[i].quantity;
  }
  return Math.floor(sum * (1 + TAX_RATE));
}

export function formatPrice(cents: number): string {
  return "$" + (cents / 100).toFixed(2);
}

export function legacyDiscount(cents: number): number {
  return cents * 0.9;
}
