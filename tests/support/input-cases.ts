// The rows of the input table in docs/schema.md: a line, and the values that it must give.

import { Buffer } from "node:buffer";

const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);

export const COMMENT_CASES = [
  ['{"id":"missing"}', {
    author: null,
    subreddit: null,
    body: null,
    body_length: null,
    score: null,
    created_utc: null,
    created_at: null,
  }],
  ['{"id":"nulls","author":null,"body":null,"score":null}', {
    author: null,
    body: null,
    body_length: null,
    score: null,
  }],
  ['{"id":"empty","body":"","score":0}', { body: "", body_length: 0, score: 0 }],
  ...["1251763200", '"1251763200"', "1251763200.0", "1251763200.9", "1.2517632e9", '"1251763200.0"', "125176320000E-2"]
    .map((time, index) => [
      `{"id":"time${index}","created_utc":${time}}`,
      { created_utc: 1251763200, created_at: 1251763200000 },
    ]),
  ['{"id":"negative","score":-17.9,"created_utc":-5}', { score: -17, created_utc: -5, created_at: -5000 }],
  ['{"id":"wide","score":9007199254740993}', { score: 9007199254740993n }],
  ['{"id":12345,"body":41234567890123456789012}', { id: "12345", body: "41234567890123456789012" }],
  ['{"id":"nan","score":NaN,"body":NaN,"created_utc":-Infinity}', { score: null, body: null, created_utc: null }],
  ['{"id":"loose","body":true,"score":" +07 ","created_utc":""}', { body: "true", score: 7, created_utc: null }],
  ['{"media":{"id":"x","body":"inner"},"id":"outer","all_awardings":[{"score":9}]}', {
    id: "outer",
    body: null,
    score: null,
  }],
  ['{"id":"kept","body":"a\\u0000b &gt; 😂"}', { body: "a\0b &gt; 😂", body_length: 10 }],
  ['{"id":"surrogate","body":"\\ud83d!\\ude02\\ud83d\\ude02"}', { body: "\ufffd!\ufffd😂", body_length: 4 }],
  ['\0\0\0 { "id" : "spaced" ,\t"score" : 3 } \r', { id: "spaced", score: 3 }],
  ['{"id":"first","score":1,"id":"last","score":2}', { id: "last", score: 2 }],
  [`{"id":"large","body":"${"é".repeat(262_144)}"}`, { body: "é".repeat(262_144), body_length: 262_144 }],
  [`{"id":"deep","x":${nested(511)}}`, { id: "deep" }],
];

export const SKIPPED_CASES = [
  ['{"id":"cut","body":"abc', "not valid JSON"],
  ['{"id":"comma",}', "not valid JSON"],
  ['{"id":"a"}{"id":"b"}', "not valid JSON"],
  ['{"id":"word","score":None}', "not valid JSON"],
  ['["id"]', "not a JSON object"],
  ['{"body":"no id"}', "no id"],
  ['{"id":null}', "no id"],
  [`{"id":"deeper","x":${nested(512)}}`, "nested deeper than 512 levels"],
];

export const ALL_CASE_LINES = Buffer.concat(
  [...COMMENT_CASES, ...SKIPPED_CASES].flatMap(([line]) => [Buffer.from(line), Buffer.from("\n")]),
);
