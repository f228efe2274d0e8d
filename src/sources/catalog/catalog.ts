// Which torrents hold which dumps: the user's own, then those on the archive's list.

import { monthlyDumpName } from "../../records/dump-names.ts";
import { isMonth, type Month, monthsBetween } from "../../records/months.ts";
import { RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import type { Directories } from "../../store/layout.ts";
import { BUILT_IN } from "./built-in.ts";
import { type AddedTorrent, type Contacts, type Listing, readEntries } from "./files.ts";

const FIRST_MONTH: Record<RecordType, Month> = { comments: "2005-12", submissions: "2005-06" };

export interface TorrentSource {
  infoHash: string;
  /** Set for a torrent that the user added. */
  contacts?: Contacts;
}

export interface DumpSource extends TorrentSource {
  /** The dump's base name in the torrent. */
  name: string;
}

export type DumpSubject = { type: RecordType; month?: Month; subreddit?: string };

/** What a file in a torrent is a dump of, if anything. A name that passes is safe as a file name. */
export function subjectOf(name: string): DumpSubject | undefined {
  const [, letter, month] = /^R([CS])_(\d{4}-\d\d)\.zst$/i.exec(name) ?? [];
  if (month && isMonth(month)) return { type: letter.toUpperCase() === "C" ? "comments" : "submissions", month };
  const [, subreddit, type] = /^(\w[\w.-]{0,99})_(comments|submissions)\.zst$/i.exec(name) ?? [];
  return subreddit ? { type: type.toLowerCase() as RecordType, subreddit } : undefined;
}

export function monthsOf({ first, last }: Listing): Month[] {
  return monthsBetween(first < FIRST_MONTH.submissions ? FIRST_MONTH.submissions : first, last);
}

/** What `learnt` says of a torrent beats what is built in. */
export function withBuiltIn(learnt: Listing[]): Listing[] {
  const builtIn = BUILT_IN.map(([first, last, infoHash]) => ({ infoHash, first, last, withdrawn: false }));
  return [...learnt, ...builtIn.filter(({ infoHash }) => !learnt.some((listing) => listing.infoHash === infoHash))];
}

export class Catalog {
  /** Every month with a dump of either type, in order. */
  readonly months: Month[];
  readonly first: Month;
  readonly last: Month;
  /** By file name in lower case, the best first. */
  readonly #sources = new Map<string, DumpSource[]>();
  readonly #bundled = new Set<Month>();

  constructor(listings: Listing[], added: AddedTorrent[]) {
    const months = new Set<Month>();
    const register = (source: DumpSource): void => {
      const subject = subjectOf(source.name);
      if (!subject) return;
      if (subject.month) months.add(subject.month);
      const known = this.#sourcesOf(source.name);
      if (known.some(({ infoHash }) => infoHash === source.infoHash)) return;
      this.#sources.set(source.name.toLowerCase(), [...known, source]);
    };
    for (const torrent of added) {
      for (const name of torrent.files) register({ infoHash: torrent.infoHash, contacts: torrent, name });
    }
    const live = listings.filter(({ withdrawn }) => !withdrawn).map((listing) => ({
      ...listing,
      span: monthsOf(listing),
    }));
    // A month's own torrent comes before a bundle, and a later bundle before one that it supersedes.
    live.sort((a, b) => Number(a.span.length > 1) - Number(b.span.length > 1) || b.last.localeCompare(a.last));
    for (const { infoHash, span } of live) {
      for (const month of span) {
        if (span.length > 1) this.#bundled.add(month);
        for (const type of RECORD_TYPES) {
          if (month >= FIRST_MONTH[type]) register({ infoHash, name: monthlyDumpName(type, month) });
        }
      }
    }
    this.months = [...months].sort();
    this.first = this.months.at(0) ?? FIRST_MONTH.submissions;
    this.last = this.months.at(-1) ?? this.first;
  }

  #sourcesOf(name: string): DumpSource[] {
    return this.#sources.get(name.toLowerCase()) ?? [];
  }

  monthSources(type: RecordType, month: Month): DumpSource[] {
    return this.#sourcesOf(monthlyDumpName(type, month));
  }

  subredditSources(name: string, type: RecordType): DumpSource[] {
    return this.#sourcesOf(`${name}_${type}.zst`);
  }

  has(type: RecordType, month: Month): boolean {
    return this.monthSources(type, month).length > 0;
  }

  hasSubreddit(name: string, type: RecordType): boolean {
    return this.subredditSources(name, type).length > 0;
  }

  inBundle(month: Month): boolean {
    return this.#bundled.has(month);
  }
}

export async function loadCatalog(directories: Directories): Promise<Catalog> {
  return new Catalog(withBuiltIn(await readEntries(directories, "listed")), await readEntries(directories, "added"));
}
