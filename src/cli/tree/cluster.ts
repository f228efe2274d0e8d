import type { AddCommands } from "./shared.ts";

export const addClusterCommands: AddCommands = () => {};
