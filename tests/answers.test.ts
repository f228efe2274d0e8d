// Counts, sorts, samples and context, against the same questions in SQL.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { seededRandom } from "../scripts/corpus.ts";
import { discussions } from "./support/discussions.ts";
import { plain } from "./support/readers.ts";
import { jsonl, REAL_DATA, roundsOr, test } from "./support/sandbox.ts";

const ROUNDS = roundsOr(16);
const TERMS = ["java", "code", "rust", "good people", "camera", "the"];
const CONTEXT = ["submission_title", "submission_author", "parent_author", "parent_text", "depth"];
const PERIODS = { hour: "%Y-%m-%dT%H", day: "%Y-%m-%d", week: "%Y-%m-%d", month: "%Y-%m", year: "%Y" };
const KEYS = [
  ...Object.keys(PERIODS),
  "type",
  "subreddit",
  "subreddit",
  "author",
  "score",
  "parent_author",
  "depth",
  "link_id",
];
const SORTS = ["score", "score", "created_utc", "author", "text", "num_comments", "depth", "parent_text", "subreddit"];

/** One table of both types, with every record's context and periods. */
async function openModel(folder) {
  const connection = await (await DuckDBInstance.create(":memory:")).connect();
  const periods = Object.entries(PERIODS).map(([key, form]) =>
    `strftime(date_trunc('${key}', make_timestamp(r.created_utc * 1000000)), '${form}') AS "${key}"`
  );
  await connection.run(`
    CREATE TABLE held AS SELECT 'comments' AS type, 't1_' || id AS name, body AS text, * FROM '${folder}/comments/*/*.parquet'
      UNION ALL BY NAME SELECT 'submissions' AS type, 't3_' || id AS name, title AS text, * FROM '${folder}/submissions/*/*.parquet';
    CREATE TABLE records AS
      WITH RECURSIVE depths AS (SELECT name, 1 AS depth FROM held WHERE parent_id LIKE 't3%'
        UNION ALL SELECT held.name, depth + 1 FROM held JOIN depths ON parent_id = depths.name)
      SELECT r.*, s.title AS submission_title, s.author AS submission_author, p.author AS parent_author, p.text AS parent_text, depth, ${periods}
      FROM held r LEFT JOIN held s ON s.name = r.link_id LEFT JOIN held p ON p.name = r.parent_id LEFT JOIN depths ON depths.name = r.name`);
  return {
    ask: async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJS().map(plain),
    [Symbol.dispose]: () => connection.closeSync(),
  };
}

const hasWord = (term) =>
  `(${
    ["text", "selftext"].map((field) =>
      `coalesce(regexp_matches(lower(${field}), '(^|[^\\pL\\pN\\pM])${
        term.replace(" ", "[\\s\\pZ]+")
      }($|[^\\pL\\pN\\pM])'), false)`
    ).join(" OR ")
  })`;

const RULES = [
  ["--subreddit scala,XKCD,cameras", "lower(subreddit) IN ('scala', 'xkcd', 'cameras')"],
  ["--subreddit Genealogy", "subreddit = 'Genealogy'"],
  ["--exclude-subreddit programming", "subreddit IS DISTINCT FROM 'programming'"],
  ["--kind comments", "type = 'comments'"],
  ["--kind posts", "type = 'submissions'"],
  ["--max-score 0", "score <= 0"],
  ["--after 2016-02", "created_utc >= 1454284800"],
  ["--before 2016-01-12T05:00", "created_utc < 1452574800"],
  ["--where num_comments>=100", "num_comments >= 100"],
  ["--where score!=1 --where author~^[a-uA]", "score != 1 AND regexp_matches(author, '^[a-uA]')"],
  ["--where depth>2", "depth > 2"],
  ["--where parent_author=null", "parent_author IS NULL"],
];

class Questions {
  constructor(seed) {
    this.random = seededRandom(seed);
  }

  some(items, min, max) {
    const count = min + Math.floor(this.random() * (max - min + 1));
    return [...new Set(Array.from({ length: count }, () => items[Math.floor(this.random() * items.length)]))];
  }

  selection() {
    const rules = this.some(RULES, 0, 2).filter(([flags], place, all) =>
      all.findIndex(([other]) => other.split(" ")[0] === flags.split(" ")[0]) === place
    );
    const [terms] = this.some([[], this.some(TERMS, 1, 3)], 1, 1);
    const isSearch = terms.length === 3;
    return {
      flags: [
        ...rules.flatMap(([flags]) => flags.split(" ")),
        ...isSearch
          ? ["--search", `"${terms[0]}" OR "${terms[1]}" -"${terms[2]}"`]
          : terms.flatMap((term) => ["--word", term]),
      ],
      rest: ["true", ...rules.map(([, sql]) => sql)].join(" AND "),
      text: isSearch
        ? `(${terms.slice(0, 2).map(hasWord).join(" OR ")}) AND NOT ${hasWord(terms[2])}`
        : terms.map(hasWord).join(" OR ") || "true",
      terms: terms.slice(0, 2),
    };
  }

  count() {
    const { flags, rest, text, terms } = this.selection();
    const keys = this.some(KEYS, 0, 2);
    const byTerm = terms.length > 0 && this.random() < 0.5;
    const [distinct] = this.some(["author", "link_id", "score"], 0, 1);
    const by = [...keys, ...byTerm ? ["term"] : []];
    const quoted = (names) => names.map((name) => `"${name}"`);
    const matches = byTerm
      ? terms.map((term) => `SELECT *, '${term}' AS term FROM chosen WHERE (${text}) AND ${hasWord(term)}`).join(
        " UNION ALL ",
      )
      : `FROM chosen WHERE ${text}`;
    const same = quoted(keys).map((key) => `counts.${key} IS NOT DISTINCT FROM totals.${key}`);
    const order = [...quoted(by.filter((key) => key in PERIODS)), "records DESC", ...quoted(by)];
    return {
      args: ["count", ...flags, ...by.length ? ["--by", by.join()] : [], ...distinct ? ["--distinct", distinct] : []],
      // The rows for periods without a match have a test of their own.
      kept: (rows) => rows.filter(({ records }) => records > 0),
      sql: `WITH chosen AS (FROM records WHERE ${rest}),
        counts AS (SELECT ${[...quoted(by), "count(*) AS records"]} ${
        distinct ? `, count(DISTINCT nullif(${distinct}::VARCHAR, '[deleted]')) AS "distinct"` : ""
      } FROM (${matches}) GROUP BY ALL),
        totals AS (SELECT ${[...quoted(keys), "count(*) AS total"]} FROM chosen GROUP BY ALL)
        FROM (SELECT counts.* ${
        terms.length ? ", total, records * 1e6 / total AS per_million" : ""
      } FROM counts JOIN totals ON ${["true", ...same].join(" AND ")})
        WHERE records > 0 ORDER BY ${order}`,
    };
  }

  query() {
    const { flags, rest, text, terms } = this.selection();
    const sort = this.some(SORTS, 1, 2).map((field) => [field, this.random() < 0.5 ? "desc" : "asc"]);
    const per = this.some(["subreddit", "month", "type", "depth"], 0, 2);
    const [take, limit] = [per.length && this.some([1, 7, 900], 1, 1)[0], this.some([1, 40, 3000], 1, 1)[0]];
    const fields = ["type", "id", "score", ...this.some(CONTEXT, 0, 3), ...terms.length ? ["matched"] : []];
    const order = `${sort.map((key) => `${key.join(" ")} NULLS LAST`)}, type, id`;
    const matched = `concat_ws(', ', ${["NULL", ...terms.map((term) => `if(${hasWord(term)}, '${term}', NULL)`)]})`;
    return {
      args: [
        "query",
        ...flags,
        "--sort",
        sort.map((key) => key.join(":")).join(),
        "-n",
        `${limit}`,
        "--fields",
        fields.join(),
        ...take ? ["--per", per.join(), "--take", `${take}`] : [],
      ],
      kept: (rows) => rows,
      sql: `SELECT ${fields} FROM (SELECT *, ${matched} AS matched FROM records WHERE ${rest} AND (${text})
        ${
        take
          ? `QUALIFY row_number() OVER (PARTITION BY ${per.map((key) => `"${key}"`)} ORDER BY ${order}) <= ${take}`
          : ""
      }) ORDER BY ${order} LIMIT ${limit}`,
    };
  }
}

async function compare(box, dumps, seed, rounds) {
  await box.ok("process --chunk-lines 70000", dumps);
  await box.ok("process --index --out indexed", dumps);
  using model = await openModel(box.path("data/files"));
  const questions = new Questions(seed);
  let answered = 0;
  for (let round = 0; round < rounds; round++) {
    const { args: [command, ...flags], sql, kept } = round % 2 ? questions.query() : questions.count();
    const sources = [[command], [command, "indexed"], [command === "query" ? "extract" : command, ...dumps]];
    const [expected, ...results] = await Promise.all([
      model.ask(sql),
      ...sources.map((source) => box.run(source, flags)),
    ]);
    results.forEach(({ code, stderr, rows }, place) => {
      const line = [...sources[place], ...flags].join(" ");
      assert.ok(code === 0 || code === 3 && expected.length === 0, `${line}\n${stderr}`);
      const given = kept(rows);
      assert.equal(given.length, expected.length, line);
      expected.forEach((row, at) => assert.deepEqual(given[at], row, `${line}, row ${at}`));
    });
    answered += Number(expected.length > 0);
  }
  assert.ok(answered > rounds / 2);
}

test("counts, sorts and context equal DuckDB's for seeded random questions", async (box) => {
  const dumps = Object.entries(discussions(700)).map(([type, records]) => box.write(`${type}.jsonl`, jsonl(records)));
  await compare(box, dumps, 1, ROUNDS);
});

test("counts, sorts and context equal DuckDB's on the real sample", async (box) => {
  const dumps = ["comments", "submissions"].map((type) => join(REAL_DATA, `sample2016_${type}.zst`));
  // A round takes four times as long on these.
  await compare(box, dumps, 2, ROUNDS / 4);
}, { ignore: !REAL_DATA });
