import type { AddCommands } from "./shared.ts";

export const addDownloadCommands: AddCommands = () => {};
