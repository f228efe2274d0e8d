// The few calls that arctic makes of one dataset repository. Each is one try.

import "./as-backend.ts";
import { commit, createRepo, datasetInfo, downloadFile, listFiles, whoAmI } from "@huggingface/hub";
import { HubFailure, type HubOptions, watched } from "./transport.ts";

export interface Change {
  title: string;
  added: { path: string; content: Blob }[];
  deleted: string[];
}

const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof HubFailure && statuses.includes(error.status ?? 0);

export async function tokenOwner(options: HubOptions): Promise<{ name: string; canWrite: boolean }> {
  const { name, auth } = await watched(
    options,
    (fetch) => whoAmI({ hubUrl: options.hubUrl, accessToken: options.token, fetch }),
  );
  return { name, canWrite: auth.accessToken?.role !== "read" };
}

export class HubRepo {
  constructor(readonly name: string, readonly options: HubOptions) {}

  #call<Result>(
    call: (
      common: { repo: { type: "dataset"; name: string }; hubUrl: string; accessToken: string; fetch: typeof fetch },
    ) => Promise<Result>,
    onSent?: (bytes: number) => void,
  ): Promise<Result> {
    const { hubUrl, token: accessToken } = this.options;
    return watched(
      this.options,
      (fetch) => call({ repo: { type: "dataset", name: this.name }, hubUrl, accessToken, fetch }),
      onSent,
    );
  }

  /** Undefined when there is no such repository, which the Hub may say with 401. */
  async head(): Promise<{ commit: string; isPrivate: boolean } | undefined> {
    try {
      const info = await this.#call((common) =>
        datasetInfo({ ...common, name: this.name, revision: "main", additionalFields: ["sha"] })
      );
      return { commit: info.sha, isPrivate: info.private };
    } catch (error) {
      if (hasStatus(error, 401, 404)) return undefined;
      throw error;
    }
  }

  async create(isPrivate: boolean): Promise<void> {
    try {
      await this.#call((common) => createRepo({ ...common, visibility: isPrivate ? "private" : "public" }));
    } catch (error) {
      // Each of these may also mean that another publisher has just made it.
      if (!hasStatus(error, 409, 401, 402, 403) || !await this.head()) throw error;
    }
  }

  /** Undefined only when the Hub says that the file is not there. */
  readText(path: string, revision: string): Promise<string | undefined> {
    return this.#call(async (common) => {
      const blob = await downloadFile({ ...common, path, revision });
      if (!blob) return undefined;
      const bytes = await blob.arrayBuffer();
      if (bytes.byteLength !== blob.size) {
        throw new Error(`${path} arrived with ${bytes.byteLength} of its ${blob.size} bytes`);
      }
      return new TextDecoder().decode(bytes);
    });
  }

  /** Each file's path and SHA-256. */
  async hashesIn(path: string, revision: string): Promise<Map<string, string | undefined>> {
    const files = new Map<string, string | undefined>();
    try {
      await this.#call(async (common) => {
        for await (const entry of listFiles({ ...common, path, revision })) {
          if (entry.type === "file") files.set(entry.path, entry.lfs?.oid);
        }
      });
    } catch (error) {
      if (!hasStatus(error, 404) || files.size) throw error;
    }
    return files;
  }

  /** Returns the new commit, or undefined when another came first. */
  async commit(
    { title, added, deleted }: Change,
    parentCommit: string,
    onSent?: (bytes: number) => void,
  ): Promise<string | undefined> {
    const operations = [
      ...deleted.map((path) => ({ operation: "delete" as const, path })),
      ...added.map((file) => ({ operation: "addOrUpdate" as const, ...file })),
    ];
    try {
      const result = await this.#call((common) => commit({ ...common, title, operations, parentCommit }), onSent);
      return result?.commit.oid;
    } catch (error) {
      if (hasStatus(error, 409, 412)) return undefined;
      throw error;
    }
  }
}
