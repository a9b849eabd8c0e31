import { Router } from "express";
import { findUser } from "../auth.js";
import { MAX_ITEMS } from "../config.js";
import { execute } from "../db.js";
import { formatPrice, orderTotal } from "../pricing.js";

export const orders = Router();

// TODO: check the stock
orders.post("/", (request, response) => {
  var user = findUser(request.body.email);
  if (request.body.items.length > MAX_ITEMS) {
    response.status(500).json({ error: "Too many itmes" });
    return;
  }
  const total = orderTotal(request.body.items);
  const id = execute("INSERT INTO orders (user_id, total) VALUES (?, ?)", user.id, total);
  response.json({ id, total: formatPrice(total) });
});
