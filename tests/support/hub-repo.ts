// A dataset repository of the loopback Hub: a line of commits, each a whole tree of files.

import { digest, refuse, toBytes } from "./hub-http.ts";

export const isLfs = (path) => /\.(parquet|bin)$/.test(path);
const blobId = (bytes) => digest("sha1", `blob ${bytes.length}\0`, bytes);

export const regularEntry = (bytes) => ({ oid: blobId(bytes), size: bytes.length, bytes });

/** Git holds only a pointer to an LFS object, so the entry's own id is the pointer's. */
export function lfsEntry({ oid, size, bytes }) {
  const pointer = toBytes(`version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`);
  return { oid: blobId(pointer), size, bytes, lfs: { oid, size, pointerSize: pointer.length } };
}

export class Repo {
  commits = [];
  /** The LFS objects that have arrived whole, by sha256. */
  objects = new Map();
  committing = false;

  constructor(name, isPrivate, files) {
    this.name = name;
    this.private = isPrivate;
    this.commitFiles(
      { ".gitattributes": "*.parquet filter=lfs diff=lfs merge=lfs -text\n", ...files },
      "initial commit",
    );
  }

  get head() {
    return this.commits.at(-1);
  }

  at(revision = "main") {
    if (revision === "main" || revision === "HEAD") return this.head;
    return this.commits.find(({ sha }) => sha === revision) ?? refuse(404, "Invalid rev id", "RevisionNotFound");
  }

  /** Applies all of the `[path, entry]` changes or none; a null entry deletes. */
  commit(title, changes, description = undefined) {
    const files = new Map(this.head?.files);
    for (const [path, entry] of changes) {
      if (path.split("/").some((part) => ["", ".", "..", ".git"].includes(part))) refuse(400, `Invalid path ${path}`);
      if (entry) files.set(path, entry);
      else if (!files.delete(path)) refuse(404, `A file with the name "${path}" does not exist`, "EntryNotFound");
    }
    const sha = digest(
      "sha1",
      JSON.stringify([this.head?.sha, title, changes.map(([path, entry]) => [path, entry?.oid])]),
    );
    this.commits.push({ sha, title, description, operations: changes.length, files });
    return this.head;
  }

  commitFiles(files, title) {
    const entryOf = (path, bytes) => {
      if (!isLfs(path)) return regularEntry(bytes);
      const object = { oid: digest("sha256", bytes), size: bytes.length, bytes };
      this.objects.set(object.oid, object);
      return lfsEntry(object);
    };
    return this.commit(
      title,
      Object.entries(files).map(([path, content]) => [path, content === null ? null : entryOf(path, toBytes(content))]),
    );
  }

  /** The rows of a folder's listing, folders first. */
  list(revision, folder, recursive) {
    const prefix = folder ? folder.replace(/\/?$/, "/") : "";
    const rows = new Map();
    for (const [path, { oid, size, lfs }] of this.at(revision).files) {
      if (!path.startsWith(prefix)) continue;
      const parts = path.slice(prefix.length).split("/");
      for (let depth = 1; depth <= (recursive ? parts.length : 1); depth++) {
        const inner = prefix + parts.slice(0, depth).join("/");
        const row = inner === path
          ? { type: "file", oid, size, lfs }
          : { type: "directory", oid: digest("sha1", inner), size: 0 };
        rows.set(`${row.type} ${inner}`, { ...row, path: inner });
      }
    }
    if (folder && !rows.size) refuse(404, `${folder} does not exist on "${revision}"`, "EntryNotFound");
    return [...rows.keys()].sort().map((key) => rows.get(key));
  }
}
