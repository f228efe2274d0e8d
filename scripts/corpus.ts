// Invented Reddit records, for the demo, the tests and the benchmarks. The same arguments give the same lines.
// Months from 2016 on have today's wide records with sorted keys; earlier ones are narrow, with times as strings.

import { monthStart } from "../src/records/months.ts";
import type { RecordType } from "../src/records/schema.ts";

/** Xorshift: fast, and good enough for word choice. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

const COMMON =
  ("the I to a and of you it that is in for this but was have not with be on are they my like if just so " +
    "as or at what your can people would do think all about get one there more from out up will when know good time")
    .split(" ");
const ONSETS = "b c d f g h l m n p r s t v w br ch cl gr pl sh st th tr".split(" ");
const RHYMES = "a e i o u an ar at ay ed en er es ic in ing ion is it ly on or ound ow un".split(" ");
const ODDITIES = ["’", "é", "😀", "東京", "Привет", "ß", '\\"', "&amp;", "\\\\"];

const vocabularyRandom = seededRandom(0);
const choose = <Item>(items: readonly Item[], random = vocabularyRandom): Item =>
  items[Math.floor(random() * items.length)];
const coin = (syllables: number): string =>
  Array.from({ length: syllables }, () => choose(ONSETS) + choose(RHYMES)).join("");
const capital = (word: string): string => word[0].toUpperCase() + word.slice(1);

export const WORDS = [
  ...COMMON,
  ...Array.from({ length: 30_000 }, (_, rank) => coin(rank < 400 ? 1 : rank < 9000 ? 2 : 3)),
];
export const SUBREDDITS = [...new Set(Array.from({ length: 20_000 }, () => capital(coin(2)) + capital(coin(1))))];

export function authorName(index: number): string {
  const [first, second] = [WORDS[400 + index % 9000], WORDS[50 + Math.floor(index / 9000) * 7 + index % 5]];
  return `${capital(first)}${index % 3 ? "_" : ""}${second}${index % 2 ? index % 977 : ""}`;
}

const keys = (value: string, names: string): string[] => names.split(" ").map((name) => `"${name}":${value}`);
const FILLER_OF_BOTH = [
  ...keys(
    "null",
    "approved_at_utc approved_by author_flair_css_class banned_at_utc banned_by likes mod_note mod_reason_by",
  ),
  ...keys(
    "null",
    "mod_reason_title num_reports removal_reason report_reasons top_awarded_type author_flair_template_id",
  ),
  ...keys("false", "archived author_is_blocked author_patreon_flair can_gild can_mod_post locked saved stickied"),
  ...keys("[]", "all_awardings author_flair_richtext awarders mod_reports treatment_tags user_reports"),
  ...keys("0", "downs gilded total_awards_received"),
  ...['"gildings":{}', '"send_replies":true', '"subreddit_type":"public"', '"author_flair_type":"text"'],
];
const FILLER: Record<RecordType, string[]> = {
  comments: [
    ...FILLER_OF_BOTH,
    ...keys(
      "null",
      "associated_award collapsed_because_crowd_control collapsed_reason collapsed_reason_code comment_type",
    ),
    ...keys("null", "unrepliable_reason author_flair_background_color author_flair_text_color"),
    ...keys("false", "collapsed score_hidden"),
  ],
  submissions: [
    ...FILLER_OF_BOTH,
    ...keys(
      "null",
      "category content_categories discussion_type link_flair_css_class media removed_by removed_by_category",
    ),
    ...keys("null", "secure_media suggested_sort view_count author_flair_background_color author_flair_text_color"),
    ...keys(
      "false",
      "allow_live_comments clicked contest_mode hidden hide_score is_created_from_ads_ui is_meta is_video",
    ),
    ...keys("false", "is_original_content media_only pinned quarantine spoiler visited"),
    ...keys("{}", "media_embed secure_media_embed"),
    ...['"is_crosspostable":true', '"is_robot_indexable":true', '"link_flair_richtext":[]', '"pwls":6', '"wls":6'],
  ],
};

/** Each value is JSON text. */
type Members = Record<string, string | number | boolean | null>;

/** Lays out the keys once, so that a record costs one join. */
function sortedLayout(filler: string[], names: string[]): (members: Members) => string {
  const order = names.toSorted();
  const gaps = [...filler, ...order.map((name) => `"${name}":\0`)].sort().join(",").split("\0");
  return (members) => order.reduce((line, name, index) => line + members[name] + gaps[index + 1], `{${gaps[0]}`) + "}";
}

export function* corpus(type: RecordType, month: string, rows: number, seed = 1): Generator<string> {
  const start = monthStart(month);
  const random = seededRandom(seed + start % 100_003);
  const skewed = (size: number): number => Math.floor((size + 1) ** random()) - 1;
  const code = (length: number): string =>
    Array.from({ length }, () => Math.floor(random() * 36).toString(36)).join("");
  const prose = (meanWords: number): string => {
    let text = "";
    for (let left = Math.ceil(-meanWords * Math.log(1 - random())), rank = 0; left > 0; left--) {
      // Some words follow from the one before, which is what lets text compress.
      rank = random() < 0.4 ? (rank * 17 + skewed(3)) % 700 : skewed(WORDS.length);
      const roll = random();
      text += WORDS[rank] +
        (left === 1 ? "" : roll < 0.01 ? "\\n\\n" : roll < 0.09 ? ". " : roll < 0.1 ? choose(ODDITIES, random) : " ");
    }
    return text;
  };
  const isWide = month >= "2016-01";
  const firstId = 36 ** 6 + Math.floor(start / 4) * 8;
  const newThread = (): { id: string; subreddit: number; slug: string } => ({
    id: (firstId + Math.floor(random() * Math.max(1, rows / 8))).toString(36),
    subreddit: skewed(SUBREDDITS.length),
    slug: prose(6).replace(/\W+/g, "_").slice(0, 44),
  });
  const threads = Array.from({ length: Math.ceil(Math.min(15_000, rows / 8)) }, newThread);
  let layout: ((members: Members) => string) | undefined;

  for (let row = 0; row < rows; row++) {
    const slot = Math.floor(random() * threads.length);
    if (random() < 0.1) threads[slot] = newThread();
    const thread = threads[slot];
    const [id, subreddit] = [(firstId + row).toString(36), SUBREDDITS[thread.subreddit]];
    const time = start + Math.floor(row / rows * (monthStart(month, 1) - start));
    const author = random() < 0.05 ? -1 : Math.floor(random() ** 2 * Math.min(500_000, rows));
    const score = random() < 0.06 ? -skewed(40) : 1 + skewed(skewed(5000) + 1);
    const members: Members = {
      id: `"${id}"`,
      author: author < 0 ? '"[deleted]"' : `"${authorName(author)}"`,
      subreddit: `"${subreddit}"`,
      subreddit_id: `"t5_${(thread.subreddit * 7919 + 36 ** 4).toString(36)}"`,
      score,
      ups: score,
      created_utc: isWide ? time : `"${time}"`,
      retrieved_on: time + 15 + skewed(9),
      edited: random() < 0.03 && time + 200,
      distinguished: random() < 0.02 ? '"moderator"' : null,
      author_flair_text: author % 6 === 1 ? `"${WORDS[60 + author % 1999]} ${WORDS[60 + author % 3]}"` : null,
    };
    const path = `/r/${subreddit}/comments/${type === "comments" ? thread.id : id}/${thread.slug}/`;
    if (type === "comments") {
      members.body = author < 0 ? '"[deleted]"' : `"${prose(34)}"`;
      members.link_id = `"t3_${thread.id}"`;
      members.parent_id = random() < 0.45
        ? members.link_id
        : `"t1_${(firstId + row - 1 - skewed(200_000)).toString(36)}"`;
      members.name = `"t1_${id}"`;
      members.controversiality = Number(random() < 0.02);
      if (!isWide) {
        Object.assign(members, {
          archived: true,
          author_flair_css_class: null,
          downs: 0,
          gilded: 0,
          score_hidden: false,
        });
      }
    } else {
      const isSelf = random() < 0.45;
      const image = (width: number): string =>
        `{"height":${width},"url":"https://preview.redd.it/${id}.png?width=${width}&s=${code(30)}","width":${width}}`;
      members.title = `"${capital(prose(11) || "hi")}"`;
      members.selftext = isSelf ? `"${prose(140)}"` : '""';
      members.url = isSelf ? `"https://www.reddit.com${path}"` : `"https://i.redd.it/${code(13)}.png"`;
      members.is_self = isSelf;
      members.num_comments = skewed(300);
      members.over_18 = random() < 0.15;
      members.link_flair_text = random() < 0.4 ? `"${capital(WORDS[400 + skewed(2000)])}"` : null;
      members.upvote_ratio = Math.round(50 + random() * 50) / 100;
      if (isWide) {
        members.preview = isSelf
          ? null
          : `{"enabled":true,"images":[{"resolutions":[${[108, 216, 320, 640, 960, 1080].map(image)}],"variants":{}}]}`;
      }
    }
    if (!isWide) {
      yield `{${Object.entries(members).map(([name, value]) => `"${name}":${value}`)}}`;
      continue;
    }
    members._meta = `{"retrieved_2nd_on":${time + 129_600 + skewed(30)}}`;
    members.author_fullname = `"t2_${(author * 104_729 + 36 ** 7).toString(36)}"`;
    members.author_premium = author % 50 === 0;
    members.created = time;
    members.no_follow = score < 3;
    members.permalink = `"${path}${type === "comments" ? `${id}/` : ""}"`;
    members.subreddit_name_prefixed = `"r/${subreddit}"`;
    yield (layout ??= sortedLayout(FILLER[type], Object.keys(members)))(members);
  }
}
