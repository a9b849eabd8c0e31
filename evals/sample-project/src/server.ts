import express from "express";
import { PORT } from "./config.js";
import { books } from "./routes/books.js";
import { orders } from "./routes/orders.js";

const app = express();
app.use(express.json());
app.use(express.static("public"));
app.use("/books", books);
app.use("/orders", orders);

app.listen(PORT, () => console.log("Server started"));
