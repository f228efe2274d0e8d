// A loopback Arctic Shift API, with the unkind reading of everything that its documentation leaves open.

import { createServer } from "node:http";
import { seededRandom } from "../../scripts/corpus.ts";

const COMMON =
  "author author_fullname author_flair_text created_utc distinguished id retrieved_on subreddit subreddit_id score";
const FIELDS = {
  comments: `${COMMON} body link_id parent_id`.split(" "),
  posts: `${COMMON} crosspost_parent link_flair_text num_comments over_18 post_hint selftext spoiler title url`.split(
    " ",
  ),
};

const json = (status, body, headers = {}) => ({ status, body: JSON.stringify(body), headers });
const refusal = (status, error, headers) => json(status, { data: null, error }, headers);

export const FAULTS = {
  errorAt200: () => refusal(200, "Query failed"),
  timeout: () => refusal(422, "Timeout. Maybe slow down a bit"),
  gateway: () => ({ status: 502, body: "<html>Bad gateway</html>" }),
  cut: () => ({ status: 200, body: '{"data":[{"id":"x","created_utc":1', cut: true }),
  silence: () => ({ silent: true }),
  forbidden: () => ({ status: 403, body: "<html>Just a moment</html>" }),
  limited: (seconds = 0) => refusal(429, "Too many requests", { "X-RateLimit-Reset": seconds }),
};

export class ApiServer {
  records = { comments: [], posts: [] };
  requests = [];
  /** Within a second: "stable" (reversed for desc), "same" in both directions, or "shuffled" on each request. */
  ties = "stable";
  /** The share of pages that are cut short for no reason. */
  shortPages = 0;
  autoLimit = () => 100 + Math.floor(this.random() ** 4 * 900);
  /** Given the request's number and query, it may answer in the server's place. */
  fault = () => undefined;

  static async start(box, seed = 1) {
    const api = Object.assign(new ApiServer(), { random: seededRandom(seed) });
    api.server = createServer((request, response) => {
      const url = new URL(request.url, "http://127.0.0.1");
      const query = Object.fromEntries(url.searchParams);
      api.requests.push({ ...query, time: performance.now(), agent: request.headers["user-agent"] });
      const { status, body, headers, cut, silent } = api.fault(api.requests.length, query) ??
        api.search(url.pathname, query);
      if (silent) return;
      const rate = { "X-RateLimit-Reset": 42, "X-RateLimit-Reset-At": Date.now() + 42_000 };
      response.writeHead(status, { ...rate, ...headers, ...cut && { "Content-Length": 9999 } });
      if (cut) response.write(body, () => response.destroy());
      else response.end(body);
    });
    await new Promise((resolve) => api.server.listen(0, "127.0.0.1", resolve));
    api.url = `http://127.0.0.1:${api.server.address().port}`;
    if (box) box.env.ARCTIC_API_URL = api.url;
    return api;
  }

  search(path, { subreddit, author, after, before, sort, limit, fields }) {
    const kind = /^\/api\/(comments|posts)\/search$/.exec(path)?.[1];
    if (!kind) return refusal(404, "Not found");
    if ([after, before].some((time) => time !== undefined && !/^[1-9]\d*$/.test(time))) {
      return refusal(400, "Invalid date");
    }
    if (limit !== "auto" && !(limit >= 1 && limit <= 100)) return refusal(400, "Invalid limit");
    if (fields?.split(",").some((name) => !FIELDS[kind].includes(name))) return refusal(400, "Invalid field");
    const sign = sort === "asc" ? 1 : -1;
    const tie = (index) => ({ stable: sign * index, same: index, shuffled: this.random() })[this.ties];
    const found = this.records[kind]
      .filter((record) =>
        (subreddit ? record.subreddit : record.author).toLowerCase() === (subreddit ?? author).toLowerCase()
      )
      .filter(({ created_utc: time }) => time > Number(after ?? 0) && time < Number(before ?? Infinity))
      .map((record, index) => ({ record, tie: tie(index) }))
      .sort((a, b) => sign * (a.record.created_utc - b.record.created_utc) || a.tie - b.tie);
    const most = limit === "auto" ? this.autoLimit() : Number(limit);
    const size = this.random() < this.shortPages ? 1 + Math.floor(this.random() * most) : most;
    const pick = (record) =>
      fields ? Object.fromEntries(fields.split(",").map((name) => [name, record[name] ?? null])) : record;
    return json(200, {
      data: found.slice(0, size).map(({ record }) => pick(record)),
      ...this.random() < 0.5 && { error: null },
    });
  }

  [Symbol.dispose]() {
    this.server.close();
    this.server.closeAllConnections();
  }
}

/** `count` comments in r/Test by u/Someone, one each `step` seconds. */
export function comments(count, start, step = 60, more = {}) {
  return Array.from({ length: count }, (_, index) => ({
    id: `${start.toString(36)}x${index.toString(36)}`,
    author: "Someone",
    subreddit: "Test",
    body: `text\u2028${index}`,
    score: 1,
    created_utc: start + Math.floor(index * step),
    permalink: "/given/",
    ...more,
  }));
}
