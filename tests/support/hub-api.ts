// The endpoints of the loopback Hub that concern accounts, repositories and commits.

import { Buffer } from "node:buffer";
import { digest, fileAnswer, json, readAll, readJson, refuse, toBytes } from "./hub-http.ts";
import { isLfs, lfsEntry, regularEntry } from "./hub-repo.ts";

export const OWNER = "tester";
const DATE = "2024-01-01T00:00:00.000Z";
const idOf = (name) => digest("sha1", name).slice(0, 24);
const decode = (content, encoding) => toBytes(Buffer.from(content, encoding));

export function whoami({ role }) {
  const auth = { type: "access_token", accessToken: { displayName: "test", role, createdAt: DATE } };
  return json({ type: "user", id: idOf(OWNER), name: OWNER, fullname: "Tester", orgs: [], auth });
}

export async function create({ hub, body }) {
  const asked = await readJson(body);
  const name = `${asked.organization ?? OWNER}/${asked.name}`;
  const url = `${hub.url}/datasets/${name}`;
  if (asked.type !== "dataset") refuse(400, "Only datasets are served");
  if (!name.startsWith(`${OWNER}/`)) refuse(403, "You don't have the rights to create a dataset under this namespace");
  if (hub.repo(name)) return json({ error: "You already created this dataset repo", url }, hub.existsStatus);
  hub.createRepo(name, {
    private: asked.private ?? asked.visibility === "private",
    files: Object.fromEntries((asked.files ?? []).map(({ path, content }) => [path, decode(content, "base64")])),
  });
  return json({ url, name, id: idOf(name) });
}

export function info({ repo, revision }) {
  const { sha, files } = repo.at(revision);
  const siblings = [...files.keys()].sort().map((rfilename) => ({ rfilename }));
  const unchanging = { gated: false, downloads: 0, likes: 0, lastModified: DATE };
  return json({ _id: idOf(repo.name), id: repo.name, sha, private: repo.private, siblings, ...unchanging });
}

export function tree({ hub, repo, revision, path, url }) {
  const rows = repo.list(revision, path, /^(true|1)$/i.test(url.searchParams.get("recursive")));
  const start = Number(url.searchParams.get("cursor"));
  const end = start + hub.pageSize;
  const next = new URL(url);
  next.searchParams.set("cursor", end);
  return json(rows.slice(start, end), 200, end < rows.length ? { Link: `<${next}>; rel="next"` } : {});
}

export function resolve({ hub, repo, revision, path, headers }) {
  const { sha, files } = repo.at(revision);
  const commit = { "X-Repo-Commit": sha };
  const { oid, bytes, lfs } = files.get(path) ?? refuse(404, "Entry not found", "EntryNotFound", commit);
  if (!lfs) return fileAnswer(bytes, headers.range, { ...commit, ETag: `"${oid}"` });
  const Location = hub.storage.addressOf(repo, lfs.oid, headers.range);
  return { status: 302, headers: { ...commit, Location, "X-Linked-ETag": `"${lfs.oid}"`, "X-Linked-Size": lfs.size } };
}

export async function preupload({ repo, revision, body }) {
  repo.at(revision);
  const describe = ({ path }) => ({ path, uploadMode: isLfs(path) ? "lfs" : "regular", shouldIgnore: false });
  return json({ files: (await readJson(body)).files.map(describe) });
}

function entryOf(repo, { key, value }) {
  if (key === "deletedFile") return null;
  if (key === "file") {
    if (isLfs(value.path)) refuse(400, `${value.path} must be stored with LFS`);
    return regularEntry(decode(value.content, value.encoding));
  }
  if (key !== "lfsFile") refuse(400, `Unknown operation ${key}`);
  const object = repo.objects.get(value.oid) ?? refuse(400, `The LFS object of ${value.path} was not uploaded`);
  if (object.size !== (value.size ?? object.size)) refuse(400, `The LFS object of ${value.path} has another size`);
  return lfsEntry(object);
}

export async function commit({ hub, repo, revision, body }) {
  if (revision !== "main") refuse(404, "Invalid rev id", "RevisionNotFound");
  if (repo.committing) refuse(409, "Another commit operation is in progress for this repository");
  repo.committing = true;
  try {
    const lines = (await readAll(body)).toString().split("\n").filter(Boolean);
    const [header, ...operations] = lines.map((line) => JSON.parse(line));
    if (header?.key !== "header" || !header.value.summary) refuse(400, "A commit starts with a header and a summary");
    const { summary, description, parentCommit } = header.value;
    if (!parentCommit) hub.violations.push(`commit "${summary}" has no parentCommit`);
    if (operations.length >= 100) hub.violations.push(`commit "${summary}" has ${operations.length} operations`);
    if (parentCommit && parentCommit !== repo.head.sha) refuse(412, "A commit has happened since. Please refresh");
    const changes = operations.map((operation) => [operation.value.path, entryOf(repo, operation)]);
    const { sha } = repo.commit(summary, changes, description);
    const commitUrl = `${hub.url}/datasets/${repo.name}/commit/${sha}`;
    return json({ success: true, commitOid: sha, commitUrl, hookOutput: "" });
  } finally {
    repo.committing = false;
  }
}
