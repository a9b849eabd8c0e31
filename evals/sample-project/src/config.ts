export const PORT = 3000;
export const DATABASE_FILE = "shelf.db";
export const PAGE_SIZE = 20;
export const TAX_RATE = 0.07;
export const MAX_ITEMS = 10;
