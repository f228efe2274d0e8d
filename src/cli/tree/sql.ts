import type { AddCommands } from "./shared.ts";

export const addSqlCommands: AddCommands = () => {};
