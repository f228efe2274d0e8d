// Invented threads whose replies really lead up to their submissions, but for some that are missing.

import { seededRandom } from "../../scripts/corpus.ts";

const WORDS = ["Java", "code", "rust", "good", "people", "the", "camera", "family", "it", "javas", "R&amp;D", "-1"];
/** In January, February and April 2016. */
const STARTS = [1_451_606_400, 1_454_284_800, 1_459_468_800];

export function discussions(threads, seed = 1) {
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const orNull = (value) => random() < 0.03 ? null : value;
  const text = () => orNull(Array.from({ length: pick([0, 1, 3, 8]) }, () => pick(WORDS)).join(" "));
  const held = { comments: [], submissions: [] };
  for (let thread = 0, next = 5000; thread < threads; thread++) {
    const subreddit = orNull(pick(["programming", "scala", "xkcd", "Cameras", "Genealogy"]));
    let time = pick(STARTS) + Math.floor(random() * 20 * 86_400);
    const record = (id) => ({
      id,
      subreddit,
      author: orNull(
        pick([
          "[deleted]",
          "AutoModerator",
          "xkcd-ModTeam",
          ...Array(9).fill(`user_${Math.floor(random() ** 2 * 60)}`),
        ]),
      ),
      score: orNull(Math.floor(random() ** 4 * 300) - 4),
      created_utc: orNull(time += Math.floor(random() * 9000)),
    });
    // A comment and a submission may have one id.
    const post = (5000 + thread).toString(36);
    if (random() > 0.1) {
      held.submissions.push({
        ...record(post),
        title: text() ?? "",
        selftext: text(),
        num_comments: pick([0, 5, 100, 101]),
      });
    }
    const parents = [`t3_${post}`];
    for (let reply = pick([0, 1, 4, 20]); reply > 0; reply--) {
      const id = (next++).toString(36);
      if (random() > 0.04) {
        held.comments.push({ ...record(id), body: text(), link_id: parents[0], parent_id: pick(parents.slice(-3)) });
      }
      parents.push(`t1_${id}`);
    }
  }
  return held;
}
