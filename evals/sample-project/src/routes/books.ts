import { Router } from "express";
import { PAGE_SIZE, TAX_RATE } from "../config.js";
import { execute, query } from "../db.js";

export const books = Router();

books.get("/", (_request, response) => {
  response.json(query("SELECT * FROM books LIMIT ?", PAGE_SIZE));
});

books.get("/:id", (request, response) => {
  const [book] = query("SELECT * FROM books WHERE id = ?", request.params.id);
  response.json(book);
});

books.post("/", (request, response) => {
  const { title, author, price } = request.body;
  const sql = "INSERT INTO books (title, author, price) VALUES (?, ?, ?)";
  response.json({ id: execute(sql, title, author, price) });
});
