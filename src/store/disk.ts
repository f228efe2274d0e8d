import { statfsSync } from "node:fs";
import { dirname } from "node:path";

/** The room on the file system that holds `path`, or that will once it is made. */
export function freeBytes(path: string): number {
  try {
    const { bavail, bsize } = statfsSync(path);
    return bavail * bsize;
  } catch (error) {
    if ((error as { code?: string }).code !== "ENOENT" || dirname(path) === path) throw error;
    return freeBytes(dirname(path));
  }
}
