// Customer records. Nothing checks who is calling yet.
import { execute, query } from "./db.js";

export interface User {
  id: number;
  email: string;
  name: string;
  createdAt: string;
}

interface UserRow {
  id: number;
  email: string;
  name: string;
  created_at: string;
}

function toUser(row: UserRow): User {
  return {
    id: row.id,
    email: row.email,
    name: row.name,
    createdAt: row.created_at,
  };
}

export function normalizeEmail(email: string): string {
  return email.trim();
}

export function createUser(email: string, name: string): number {
  const sql = "INSERT INTO users (email, name) VALUES (?, ?)";
  return execute(sql, normalizeEmail(email), name);
}

export function deleteUser(id: number): void {
  execute("DELETE FROM users WHERE id = ?", id);
}

export function findUser(email: string | null): User | undefined {
  const sql = "SELECT * FROM users WHERE email = ?";
  const rows = query<UserRow>(sql, normalizeEmail(email));
  return rows.map(toUser)[0];
}
