import assert from "node:assert/strict";
import { execute, hasProgram, onTerminal, test } from "./support/sandbox.ts";

/** What is typed before Tab, and what the last word becomes. */
const CASES = [
  ["pub", "publish"],
  ["catalog ref", "refresh"],
  ["-q --data-dir pull sub inf", "info"],
  ["pull 2024-01 --sli", "--slice"],
  ["sub golang --no-im", "--no-import"],
  ["sub info golang --verbo", "--verbose"],
  ["stats --sli", "--sli"],
  ["stats --by sub", "subreddit"],
  ["query --kind sub", "submissions"],
  ["-o ts", "tsv"],
  ["info --engine=du", "--engine=duckdb"],
  ["completions fi", "fish"],
  ["process dump-f", "dump-file.zst"],
  ["process x --out dump-", "dump-store"],
  ["pull --from dump-f", "dump-f"],
];

/** Types each line on a terminal, where `arctic` only notes its last word. */
async function typeInto(box, shell, setup) {
  const lines = CASES.map(([typed]) => `arctic ${typed}\t\n`).join("");
  const stdin = `${setup}; source ./script; arctic() { echo "\${@: -1}" >> words; }\n${lines}exit\n`;
  await execute([...onTerminal(200), ...shell], { ...within(box), stdin });
  return box.read("words");
}

const within = (box) => ({ cwd: box.dir, clearEnv: true, env: { ...box.env, TERM: "xterm" }, timeout: 30_000 });

const SHELLS = {
  bash: (box) => typeInto(box, ["bash", "--norc", "-i"], ":"),
  zsh: (box) => typeInto(box, ["zsh", "-fi"], "autoload compinit; compinit -uD"),
  fish: async (box) => {
    const script = `function arctic; end; source script
      for line in $argv
        set found (complete -C "arctic $line" | cut -f1)
        set -q found[1]; or set found (string split ' ' -- $line)[-1]
        echo $found[1]
      end`;
    const lines = CASES.map(([typed]) => typed);
    const { stdout, stderr } = await execute(["fish", "--no-config", "-c", script, "--", ...lines], within(box));
    assert.equal(stderr, "");
    return stdout;
  },
};

for (const [shell, complete] of Object.entries(SHELLS)) {
  test(`${shell} completes commands, flags, choices and paths`, async (box) => {
    box.write("dump-file.zst", "");
    box.write("dump-store/kept", "");
    box.write("script", (await box.ok("completions", shell)).stdout);
    const words = (await complete(box)).split("\n").map((word) => word.replace(/\/$/, ""));
    assert.deepEqual(CASES.map(([typed], index) => [typed, words[index]]), CASES);
  }, { ignore: !hasProgram(shell) || !hasProgram("script") });
}

test("completions names the shells that it knows", async (box) => {
  assert.match((await box.exits(2, "completions tcsh")).stderr, /bash, zsh, fish/);
});
