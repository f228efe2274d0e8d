// Runs the user's statements, but none that writes to a file. DuckDB cannot be given a path for reading only, so the
// shards that a query may read it could also overwrite.

import {
  type DuckDBConnection,
  type DuckDBPreparedStatement,
  type DuckDBResult,
  StatementType,
} from "@duckdb/node-api";
import { UsageError } from "../runtime/errors.ts";

/** These change nothing but the database, which is in memory. */
const HARMLESS = [
  StatementType.SELECT,
  StatementType.CREATE,
  StatementType.CREATE_FUNC,
  StatementType.INSERT,
  StatementType.UPDATE,
  StatementType.DELETE,
  StatementType.ALTER,
  StatementType.DROP,
  StatementType.SET,
  StatementType.VARIABLE_SET,
  StatementType.TRANSACTION,
  StatementType.EXPLAIN,
  StatementType.PRAGMA,
  StatementType.CALL,
];
/** A quoted name, a text in one of its three forms, or a comment. Inside each, the marks of the others mean nothing. */
const QUOTED = /"(?<name>[^"]*)"|\be'(?:\\.|[^'\\])*'|'[^']*'|(?<tag>\$\w*\$).*?\k<tag>|--[^\n]*|\/\*.*?\*\//gis;
/** Functions that can be told to write a file. They are called by statements of harmless types. */
const WRITING_FUNCTION = /\benable_(logging|profiling|profile)\b/i;
/** EXPLAIN ANALYZE really runs what it explains. */
const WRITING_STATEMENT = /(^\s*|;\s*|\bEXPLAIN\b[^;]*\b)(COPY|EXPORT|ATTACH)\b/i;

function refusal(): UsageError {
  return new UsageError(
    "sql runs nothing that writes to a file; to export, choose a format with -o and redirect the output",
  );
}

function assertHarmless(statement: DuckDBPreparedStatement): void {
  if (!HARMLESS.includes(statement.statementType)) throw refusal();
}

/** Gives the last statement's rows. */
export async function streamStatements(connection: DuckDBConnection, sql: string): Promise<DuckDBResult> {
  // A function's name may be quoted, so names stay, without what could pass for the end of a statement.
  const code = sql.replace(QUOTED, (_quoted, name: string = "") => ` ${name.replace(/\W/g, "_")} `);
  if (WRITING_FUNCTION.test(code) || WRITING_STATEMENT.test(code)) throw refusal();
  const statements = await connection.extractStatements(sql);
  for (let place = 0;; place++) {
    const statement = await statements.prepare(place);
    assertHarmless(statement);
    if (place === statements.count - 1) return await statement.stream();
    await statement.run();
  }
}
