// A dataset on the Hub, changed one commit at a time, each on top of the state that it was planned from.

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { BlockedError, StalledError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { Pace } from "../../sources/hub/pace.ts";
import type { Change, HubRepo } from "../../sources/hub/repo.ts";
import { patiently } from "../../sources/hub/transport.ts";
import { CARD_FILE, updateCard } from "./card.ts";
import {
  formatLedger,
  indexFolder,
  type Ledger,
  LEDGER_FILE,
  monthFolder,
  type MonthKey,
  parseLedger,
  RECORDS_FILE,
} from "./ledger.ts";

/** Users report a limit of 128. */
const MAX_COMMITS_PER_HOUR = 120;
const HOUR_MS = 3_600_000;
const MAX_LOST_RACES = 50;

export const EMPTY_LEDGER: Ledger = parseLedger(undefined, undefined);

/** The path and SHA-256 of each of a month's files. */
export type Hashes = Map<string, string | undefined>;

export interface MonthChange {
  title: string;
  added: (Change["added"][number] & { sha256?: string })[];
  deleted: string[];
  ledger: Ledger;
}

interface Snapshot {
  commit: string;
  ledger: Ledger;
  card?: string;
  folders: Map<MonthKey, Hashes>;
}

export interface DatasetRules {
  mustBePrivate: boolean;
  /** Every digest that the local removal list has had. */
  removalDigests(): string[];
}

export class Dataset {
  readonly #oneAtATime = pLimit(1);
  readonly #commits = new Pace(MAX_COMMITS_PER_HOUR, HOUR_MS, "commits an hour");
  #snapshot?: Snapshot;

  /** It aborts `halting` when the Hub stalls or refuses, after which no month can land. */
  constructor(readonly repo: HubRepo, readonly rules: DatasetRules, readonly halting: AbortController) {}

  async #read(): Promise<Snapshot | undefined> {
    const head = await this.repo.head();
    if (!head) return undefined;
    const { name } = this.repo;
    if (this.rules.mustBePrivate && !head.isPrivate) {
      throw new Error(`--private: ${name} exists and is public; make it private on the Hub first`);
    }
    const [rows, records, card] = await Promise.all(
      [LEDGER_FILE, RECORDS_FILE, CARD_FILE].map((path) => this.repo.readText(path, head.commit)),
    );
    const ledger = parseLedger(rows, records);
    const known = [undefined, ...this.rules.removalDigests()];
    if (!ledger.records.values().every(({ settings }) => known.includes(settings.removals))) {
      throw new Error(
        `${name} was published with a removal list that this machine lacks; copy the newest forget.json into the data directory`,
      );
    }
    // A card that cannot be updated is better found before hours of work than after.
    updateCard(card, name, ledger);
    return { commit: head.commit, ledger, card, folders: new Map() };
  }

  /** The ledger as it stands. Without `creates`, a missing repository has an empty one. */
  open(creates: boolean): Promise<Ledger> {
    return patiently(this.repo.options, async () => {
      this.#snapshot = await this.#read();
      if (this.#snapshot || !creates) return this.#snapshot?.ledger ?? EMPTY_LEDGER;
      await this.repo.create(this.rules.mustBePrivate);
      log.info`created ${this.repo.name}, ${this.rules.mustBePrivate ? "private" : "public"}`;
      return (await this.#current()).ledger;
    });
  }

  async #current(): Promise<Snapshot> {
    this.#snapshot ??= await this.#read();
    if (!this.#snapshot) throw new BlockedError(`${this.repo.name} is gone, or the token no longer reaches it`);
    return this.#snapshot;
  }

  async #hashesOf(key: MonthKey, commit: string): Promise<Hashes> {
    const folders = await Promise.all(
      [monthFolder(key), indexFolder(key)].map((path) => this.repo.hashesIn(path, commit)),
    );
    return new Map(folders.flatMap((hashes) => [...hashes]));
  }

  /** One commit. Undefined when the plan had nothing to do, and otherwise whether it landed. */
  async #attempt(
    key: MonthKey,
    plan: (ledger: Ledger, held: Hashes) => MonthChange | undefined,
    onSent: (bytes: number) => void,
  ): Promise<boolean | undefined> {
    const snapshot = await this.#current();
    const held = snapshot.folders.get(key) ?? await this.#hashesOf(key, snapshot.commit);
    snapshot.folders.set(key, held);
    const change = plan(snapshot.ledger, held);
    if (!change) return undefined;

    const { title, added, deleted, ledger } = change;
    const card = updateCard(snapshot.card, this.repo.name, ledger);
    const texts = Object.entries({ ...formatLedger(ledger), [CARD_FILE]: card }).map(([path, text]) => ({
      path,
      content: new Blob([text]),
    }));
    await this.#commits.takeTurn();
    // Until the reply comes, there is no knowing what the Hub holds: a commit can land and still time out.
    this.#snapshot = undefined;
    const commit = await this.repo.commit({ title, deleted, added: [...added, ...texts] }, snapshot.commit, onSent);
    if (!commit) return false;
    for (const path of deleted) held.delete(path);
    for (const { path, sha256 } of added) held.set(path, sha256);
    this.#snapshot = { ...snapshot, commit, ledger, card };
    return true;
  }

  /**
   * Commits what `plan` asks for until it asks for nothing. It is shown the Hub's own state each time, so a commit
   * that landed unseen, or another publisher's, is simply part of what it plans from.
   */
  reconcile(
    key: MonthKey,
    plan: (ledger: Ledger, held: Hashes) => MonthChange | undefined,
    onSent: (bytes: number) => void,
  ): Promise<void> {
    return this.#oneAtATime(async () => {
      try {
        for (let lost = 0; lost < MAX_LOST_RACES;) {
          this.halting.signal.throwIfAborted();
          const landed = await patiently(this.repo.options, () => this.#attempt(key, plan, onSent));
          if (landed === undefined) return;
          if (landed) continue;
          lost++;
          await sleep(Math.random() * 100 * lost);
        }
        throw new StalledError("other commits keep coming first; run the same command again to resume");
      } catch (error) {
        if (error instanceof StalledError || error instanceof BlockedError) this.halting.abort(error);
        throw error;
      }
    });
  }
}
