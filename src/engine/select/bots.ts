// The accounts that --drop-bots leaves out. docs/selecting.md prints the list.

import { heap, heapBytes, heapWords } from "../../runtime/kernel.ts";
import { type Marker, nameMarker } from "./markers.ts";

export const BOTS = [
  "AutoModerator",
  "AmputatorBot",
  "autotldr",
  "autowikibot",
  "B0tRank",
  "CommonMisspellingBot",
  "DeltaBot",
  "GoodBot_BadBot",
  "haikusbot",
  "imguralbumbot",
  "Mentioned_Videos",
  "MTGCardFetcher",
  "RemindMeBot",
  "RepostSleuthBot",
  "SaveVideo",
  "savevideobot",
  "sneakpeekbot",
  "TotesMessenger",
  "TweetPoster",
  "TweetsInCommentsBot",
  "VredditDownloader",
  "WikiSummarizerBot",
  "WikiTextBot",
  "xkcd_transcriber",
];

/** Reddit gives each subreddit an account with this ending, under which its moderators' notices appear. */
const MOD_TEAM = "-modteam";

export function botMarker(): Marker {
  const markListed = nameMarker(BOTS.map((name) => name.toLowerCase()));
  return (column, rows, marksAt) => {
    markListed(column, rows, marksAt);
    const offsets = heapWords(column.offsets, rows + 1);
    const names = Buffer.from(heap(), column.data, offsets[rows]);
    const marks = heapBytes(marksAt, rows);
    for (let row = 0; row < rows; row++) {
      const start = offsets[row + 1] - MOD_TEAM.length;
      if (start <= offsets[row] || names[start] !== MOD_TEAM.charCodeAt(0)) continue;
      if (names.toString("latin1", start, offsets[row + 1]).toLowerCase() === MOD_TEAM) marks[row] = 1;
    }
  };
}
