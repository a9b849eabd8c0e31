import Database from "better-sqlite3";
import { DATABASE_FILE } from "./config.js";

const connection = new Database(DATABASE_FILE);

export function query<Row>(sql: string, ...values: unknown[]): Row[] {
  console.log("sql:", sql);
  return connection.prepare(sql).all(...values) as Row[];
}

export function execute(sql: string, ...values: unknown[]): number {
  return Number(connection.prepare(sql).run(...values).lastInsertRowid);
}
