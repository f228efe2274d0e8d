import { type AddCommands, examples } from "./shared.ts";

export const addSqlCommands: AddCommands = (arctic, run) => {
  arctic.command("sql")
    .summary("run SQL over the store (DuckDB build)")
    .description("Run DuckDB SQL over the views comments and submissions, which hold the scope's records.")
    .argument("<query>", "the SQL, as one argument")
    .argument("[scope]", "r/NAME, u/NAME, months or a folder; without it, all that is held")
    .addHelpText(
      "after",
      examples(
        'arctic sql "SELECT subreddit, count(*) AS n FROM comments GROUP BY ALL ORDER BY n DESC LIMIT 10"',
        'arctic sql "DESCRIBE submissions" study/',
      ),
    )
    .action((query, scope) => run({ name: "sql", args: { query, scope } }));
};
