// Large files on the loopback Hub: the LFS batch, its three transfers, and downloads.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { digest, fileAnswer, json, readAll, readJson, refuse } from "./hub-http.ts";
import { parseShard, parseXorb } from "./hub-xet.ts";

export const SIGNATURE = "presignedsecret";
export const XET_TOKEN = "xet_accesssecret";

export class Storage {
  /** What each batch announced, by the number in its URLs. */
  uploads = [];
  xorbs = new Map();
  /** To raise it makes every address for a download expire. */
  epoch = 0;

  constructor(hub) {
    this.hub = hub;
  }

  presign(path) {
    return `${this.hub.storageUrl}/${path}?X-Amz-Signature=${SIGNATURE}`;
  }

  /** As on the real Hub, an address that was asked for with a range serves that range alone. */
  addressOf(repo, oid, range) {
    const terms = new URLSearchParams({ epoch: this.epoch, ...range && { range } });
    return `${this.presign(`objects/${repo.name}/${oid}`)}&${terms}`;
  }

  async batch({ repo, body }) {
    const { operation, transfers = ["basic"], objects } = await readJson(body);
    if (operation !== "upload") refuse(422, "Only uploads are served");
    const transfer = transfers.includes(this.hub.transfer) ? this.hub.transfer : "basic";
    const describe = ({ oid, size }) =>
      repo.objects.has(oid)
        ? { oid, size }
        : { oid, size, actions: { upload: this.offer(transfer, { repo, oid, size }) } };
    return json({ transfer, objects: objects.map(describe) }, 200, { "Content-Type": "application/vnd.git-lfs+json" });
  }

  offer(transfer, upload) {
    const id = this.uploads.push(upload) - 1;
    if (transfer === "basic") return { href: this.presign(`put/${id}`) };
    // Without a token in the offer, the client has to ask for one.
    if (transfer === "xet") return { href: `${this.hub.url}/api/datasets/${upload.repo.name}/xet-write-token/main` };
    const { partSize } = this.hub;
    const count = Math.ceil(upload.size / partSize);
    Object.assign(upload, { partSize, count, etags: [], waiting: new Map(), hashed: 0, sink: this.sink() });
    const parts = Array.from({ length: count }, (_, index) => [
      String(index + 1).padStart(5, "0"),
      this.presign(`part/${id}/${index + 1}`),
    ]);
    return {
      href: `${this.hub.url}/api/complete_multipart/${id}?signature=${SIGNATURE}`,
      header: { chunk_size: String(partSize), ...Object.fromEntries(parts) },
    };
  }

  /** Takes an object piece by piece, and stores it only if it is the one that was announced. */
  sink() {
    const hash = createHash("sha256");
    const pieces = this.hub.keepContent ? [] : undefined;
    let received = 0, actual;
    return {
      add(piece) {
        hash.update(piece);
        pieces?.push(piece);
        received += piece.length;
      },
      finish({ repo, oid, size }) {
        if (received !== size) refuse(400, `Expected ${size} bytes and received ${received}`);
        if ((actual ??= hash.digest("hex")) !== oid) refuse(400, `The content does not have the sha256 ${oid}`);
        repo.objects.set(oid, { oid, size, bytes: pieces && new Uint8Array(Buffer.concat(pieces)) });
      },
    };
  }

  upload(id) {
    return this.uploads[id] ?? refuse(404, "No such upload");
  }

  async put({ id, body }) {
    const sink = this.sink();
    for await (const piece of body) sink.add(piece);
    sink.finish(this.upload(id));
    return { status: 200 };
  }

  async part({ id, number, body }) {
    const upload = this.upload(id);
    const index = number - 1;
    const bytes = await readAll(body);
    if (bytes.length !== Math.min(upload.partSize, upload.size - index * upload.partSize)) {
      refuse(400, `Part ${number} has the wrong size`);
    }
    const etag = `"${digest("md5", bytes)}"`;
    if (index >= upload.hashed) upload.waiting.set(index, bytes);
    else if (etag !== upload.etags[index]) refuse(400, `Part ${number} has changed`);
    upload.etags[index] = etag;
    // Parts arrive in any order, and each is held only until those before it are hashed.
    for (; upload.waiting.has(upload.hashed); upload.waiting.delete(upload.hashed++)) {
      upload.sink.add(upload.waiting.get(upload.hashed));
    }
    return { status: 200, headers: { ETag: etag } };
  }

  async complete({ id, body }) {
    const upload = this.upload(id);
    const { oid, parts } = await readJson(body);
    const matches = ({ partNumber, etag }, index) => partNumber === index + 1 && etag === upload.etags[index];
    if (oid !== upload.oid || parts.length !== upload.count || !parts.every(matches)) refuse(400, "Invalid parts");
    upload.sink.finish(upload);
    return json({});
  }

  download({ name, oid, headers, url: { searchParams } }) {
    if (Number(searchParams.get("epoch")) !== this.epoch) refuse(403, "Request has expired");
    if (searchParams.has("range") && searchParams.get("range") !== headers.range) refuse(403, "Another range");
    const { bytes } = this.hub.repo(name)?.objects.get(oid) ?? {};
    return bytes ? fileAnswer(bytes, headers.range, { ETag: `"${oid}"` }) : refuse(404, "The content is not kept");
  }

  xetToken() {
    return json({ casUrl: this.hub.storageUrl, accessToken: XET_TOKEN, exp: Math.floor(Date.now() / 1000) + 900 });
  }

  chunk() {
    refuse(404, "Chunks are not shared between uploads");
  }

  async xorb({ hash, body }) {
    const isNew = !this.xorbs.has(hash);
    if (!this.hub.keepContent) { for await (const _ of body); }
    this.xorbs.set(hash, this.hub.keepContent ? parseXorb(await readAll(body)) : undefined);
    return json({ was_inserted: isNew });
  }

  async shard({ body }) {
    for (const { oid, terms } of parseShard(await readAll(body))) {
      const upload = this.uploads.findLast((upload) => upload.oid === oid) ?? refuse(400, `No batch announced ${oid}`);
      if (terms.some(({ xorb }) => !this.xorbs.has(xorb))) refuse(400, "The shard names a missing xorb");
      if (terms.reduce((sum, { size }) => sum + size, 0) !== upload.size) refuse(400, `${oid} has the wrong size`);
      if (this.hub.keepContent) {
        const sink = this.sink();
        for (const { xorb, start, end } of terms) this.xorbs.get(xorb).slice(start, end).forEach(sink.add);
        sink.finish(upload);
      } else upload.repo.objects.set(oid, { oid, size: upload.size });
    }
    return json({ result: 1 });
  }
}
