import { UsageError } from "../../runtime/errors.ts";

export interface DatasetAddress {
  /** `OWNER/NAME`. */
  repo: string;
  revision: string;
  /** A folder or a file in it, or "" for all. */
  path: string;
}

const ADDRESS = /^hf:\/\/datasets\/(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/(?:pr|convert)\/[^/]+|[^/]+))?(?:\/(.*?))?\/*$/s;

export function isDatasetAddress(text: string): boolean {
  return /^(hf:|https:\/\/huggingface\.co\/)/i.test(text);
}

export function parseDatasetAddress(text: string): DatasetAddress {
  const [, repo, revision = "main", path = ""] =
    ADDRESS.exec(text.trim().replace(/^https:\/\/huggingface\.co\//i, "hf://")) ?? [];
  if (!repo || /[*?]|(^|\/)\.\.?(\/|$)/.test(`${revision}/${path}`)) {
    throw new UsageError(
      `"${text}" is not a dataset; write hf://datasets/OWNER/NAME, and after it any @REVISION or /FOLDER`,
    );
  }
  return { repo, revision: revision.replaceAll(/%2F/gi, "/"), path };
}
