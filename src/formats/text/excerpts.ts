// Text with the places that matched marked in it, and the part of it that shows the first of those.

import truncate from "cli-truncate";
import stringWidth from "string-width";
import { safeLine } from "./safe-text.ts";

/** No safe line has these. */
const [HIT_START, HIT_END] = ["\x01", "\x02"];
const HIGHLIGHT = ["\x1b[1;31m", "\x1b[22;39m"];
/** Of the room in a cell, this much goes to what stands before the match. */
const LEAD_SHARE = 1 / 3;

/** Offsets in bytes. */
export type Hit = [start: number, end: number];

/** A safe line of at most about `reach` characters on either side of the first hit. */
export function markHits(text: string, hits: Hit[], reach: number): string {
  const bytes = Buffer.from(text);
  const piece = (start: number, end?: number): string => safeLine(bytes.toString("utf8", start, end));
  let marked = "";
  let reached = 0;
  for (const [start, end] of hits.toSorted((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start < reached) continue;
    marked += piece(reached, start) + HIT_START + piece(start, end) + HIT_END;
    reached = end;
  }
  marked += piece(reached);
  const first = marked.indexOf(HIT_START);
  return marked.slice(Math.max(0, first - reach), first + reach).toWellFormed();
}

export function hasHits(cell: string): boolean {
  return cell.includes(HIT_START);
}

export function highlighted(cell: string, color: boolean): string {
  const closed = cell.lastIndexOf(HIT_START) > cell.lastIndexOf(HIT_END) ? cell + HIT_END : cell;
  return closed.replaceAll(HIT_START, color ? HIGHLIGHT[0] : "").replaceAll(HIT_END, color ? HIGHLIGHT[1] : "");
}

/** The cell from a little before its first hit, where that would otherwise be cut off. */
export function excerptOf(cell: string, width: number): string {
  const start = cell.indexOf(HIT_START);
  const hitWidth = stringWidth(cell.slice(start, cell.indexOf(HIT_END)));
  if (stringWidth(cell.slice(0, start)) + hitWidth < width) return cell;
  const room = Math.max(1, Math.floor((width - hitWidth) * LEAD_SHARE), width - stringWidth(cell.slice(start)));
  return truncate(cell.slice(0, start), room, { position: "start" }) + cell.slice(start);
}
