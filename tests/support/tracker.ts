// A BitTorrent tracker on loopback, over HTTP (BEP 3, 23) and UDP (BEP 15).

import { Buffer } from "node:buffer";
import { createSocket } from "node:dgram";
import bencode from "bencode";

const STOPPED = 3;

export class Tracker {
  /** By info hash: whether each port is a seeder's. */
  #swarms = new Map();
  /** Set it to refuse HTTP announces. */
  status = 200;
  announces = 0;

  static async start() {
    const tracker = new Tracker();
    tracker.http = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => tracker.#onHttp(request));
    tracker.udp = createSocket("udp4", (packet, from) => tracker.#onUdp(packet, from));
    await new Promise((resolve) => tracker.udp.bind(0, "127.0.0.1", resolve));
    tracker.url = `http://127.0.0.1:${tracker.http.addr.port}/announce`;
    tracker.udpUrl = `udp://127.0.0.1:${tracker.udp.address().port}/announce`;
    return tracker;
  }

  seeders(infoHash) {
    return [...this.#swarms.get(infoHash) ?? []].filter(([, isSeeder]) => isSeeder).map(([port]) => port);
  }

  /** Lists a seeder that does not announce itself. */
  list(infoHash, port) {
    this.#swarms.getOrInsert(infoHash, new Map()).set(port, true);
  }

  forget(infoHash, port) {
    this.#swarms.get(infoHash)?.delete(port);
  }

  /** Returns the other peers, six bytes each. Seeders are told of none, so that arctic makes the connections. */
  #announce(infoHash, port, isSeeder, hasStopped) {
    this.announces++;
    const swarm = this.#swarms.get(infoHash) ?? new Map();
    this.#swarms.set(infoHash, swarm);
    if (hasStopped) swarm.delete(port);
    else swarm.set(port, isSeeder);
    const others = isSeeder ? [] : this.seeders(infoHash);
    return Buffer.from(others.flatMap((other) => [127, 0, 0, 1, other >> 8, other & 255]));
  }

  #onHttp({ url }) {
    if (this.status !== 200) return new Response("refused", { status: this.status });
    const infoHash = Buffer.from(unescape(/info_hash=([^&]*)/.exec(url)[1]), "latin1").toString("hex");
    const { port, left, event, peer_id: peer } = Object.fromEntries(new URL(url).searchParams);
    const peers = this.#announce(infoHash, Number(port), left === "0" && peer.startsWith("A2-"), event === "stopped");
    return new Response(bencode.encode({ interval: 60, peers }));
  }

  #onUdp(packet, { port, address }) {
    // A reply starts with the request's action and transaction id.
    const head = packet.subarray(8, 16);
    if (packet.readUInt32BE(8) === 0) return this.udp.send(Buffer.concat([head, Buffer.alloc(8, 1)]), port, address);
    const infoHash = packet.toString("hex", 16, 36);
    const peers = this.#announce(infoHash, packet.readUInt16BE(96), false, packet.readUInt32BE(80) === STOPPED);
    const intervalAndCounts = Buffer.from([0, 0, 0, 60, 0, 0, 0, 0, 0, 0, 0, 1]);
    this.udp.send(Buffer.concat([head, intervalAndCounts, peers]), port, address);
  }

  async [Symbol.asyncDispose]() {
    await new Promise((resolve) => this.udp.close(resolve));
    await this.http.shutdown();
  }
}
