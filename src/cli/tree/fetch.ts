import type { AddCommands } from "./shared.ts";

export const addFetchCommands: AddCommands = () => {};
