import { type AddCommands, examples } from "./shared.ts";

export const addSqlCommands: AddCommands = (arctic, run) => {
  arctic.command("sql")
    .summary("run SQL over the store (DuckDB build)")
    .description("Run DuckDB SQL over the views comments and submissions, which hold all that the store does.")
    .argument("<query>", "the SQL, as one argument")
    .addHelpText(
      "after",
      examples(
        'arctic sql "SELECT subreddit, count(*) AS n FROM comments GROUP BY ALL ORDER BY n DESC LIMIT 10"',
        'arctic sql "DESCRIBE submissions"',
      ),
    )
    .action((query) => run({ name: "sql", args: { query } }));
};
