// A dump in the raw directory, which has its name only when it is whole.
//
//     NAME
//     .arctic/NAME.HASH.part   being downloaded; one for each torrent, whose bytes may differ
//     .arctic/NAME.json        the receipt
//     .arctic/NAME.lock

import { basename, dirname, join } from "node:path";
import { ifExists, listDirectory, rename, syncDirectory, writeDurably } from "../../runtime/files.ts";
import { lock } from "../../runtime/lock.ts";

export type Owner = "pull" | "publish" | "extract";

/** Says that the file of this size and time matched this torrent. */
export interface Receipt {
  infoHash: string;
  bytes: number;
  modified?: string;
  /** Who downloaded it, or "user" for a file that was brought. */
  owner: Owner | "user";
}

export class RawFile {
  readonly name: string;
  readonly #hidden: string;

  constructor(readonly path: string) {
    this.name = basename(path);
    this.#hidden = join(dirname(path), ".arctic", this.name);
  }

  lock(): Promise<Disposable> {
    return lock(`${this.#hidden}.lock`, this.path);
  }

  /** A link counts, even one that leads nowhere. */
  async exists(): Promise<boolean> {
    return await ifExists(Deno.lstat(this.path)) !== undefined;
  }

  partPath(infoHash: string): string {
    return `${this.#hidden}.${infoHash}.part`;
  }

  parts(): string[] {
    const folder = dirname(this.#hidden);
    const names = listDirectory(folder).map(({ name }) => name);
    const partNames = names.filter((name) => name.startsWith(`${this.name}.`) && name.endsWith(".part"));
    return partNames.map((name) => join(folder, name));
  }

  /** Undefined when there is none, or when the file has changed since. */
  async receipt(): Promise<Receipt | undefined> {
    const info = await ifExists(Deno.stat(this.path));
    const text = await ifExists(Deno.readTextFile(`${this.#hidden}.json`));
    if (!info || !text) return undefined;
    try {
      const receipt: Receipt = JSON.parse(text);
      return receipt.bytes === info.size && receipt.modified === info.mtime?.toISOString() ? receipt : undefined;
    } catch {
      return undefined;
    }
  }

  async sign(receipt: Receipt): Promise<void> {
    await writeDurably(`${this.#hidden}.json`, JSON.stringify(receipt, null, 2) + "\n");
  }

  async markPulled(): Promise<void> {
    const receipt = await this.receipt();
    if (receipt && receipt.owner !== "pull" && receipt.owner !== "user") await this.sign({ ...receipt, owner: "pull" });
  }

  /** The receipt comes first, so that no crash leaves a download that passes for the user's file. */
  async promote(infoHash: string, owner: Owner): Promise<Receipt> {
    const receipt = receiptFor(await Deno.stat(this.partPath(infoHash)), infoHash, owner);
    await this.sign(receipt);
    await rename(this.partPath(infoHash), this.path);
    await syncDirectory(dirname(this.path));
    return receipt;
  }

  async removeParts(): Promise<void> {
    for (const part of this.parts()) await Deno.remove(part);
  }

  async remove(): Promise<void> {
    await Deno.remove(this.path);
    await Deno.remove(`${this.#hidden}.json`);
  }
}

export function receiptFor({ size, mtime }: Deno.FileInfo, infoHash: string, owner: Receipt["owner"]): Receipt {
  return { infoHash, bytes: size, modified: mtime?.toISOString(), owner };
}
