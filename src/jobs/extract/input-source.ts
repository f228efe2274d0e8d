// Where a question's inputs come from: dumps on disk and in torrents, or a dataset on the Hub.

import { Budget } from "../../engine/budget.ts";
import { type Question, typesReadBy } from "../../engine/question.ts";
import type { RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import type { DatasetAddress } from "../../sources/hub/address.ts";
import { warnOfUnread } from "../../store/walk.ts";
import { announceDownloads } from "../announce.ts";
import { startDownloads } from "../downloads.ts";
import type { Scope } from "../query/shard-records.ts";
import type { Workspace } from "../workspace.ts";
import { findInputs, type FoundInputs, type Input, type InputChoice, inputOf, type NamedInput } from "./inputs.ts";

export type InputScope =
  | { kind: "dumps"; inputs: NamedInput[]; pulls: boolean; stallMs: number }
  | { kind: "dataset"; address: DatasetAddress };

export interface InputSource extends AsyncDisposable {
  /** Whether its inputs are Parquet, and so have only the fields that they list. */
  isColumnar: boolean;
  find(types: readonly RecordType[]): FoundInputs;
  /** Says what reading these will download, and whether that is more than once. */
  announce(inputs: Input[], passes: { readsAgain: boolean }): Promise<void>;
}

type Choice = Pick<InputChoice, "named" | "out" | "conceal">;

/** A dataset's months need no decoder, and mostly wait for replies. */
const REMOTE_MONTHS_AT_ONCE = 4;

export function workspaceFor({ kind }: Pick<InputScope | Scope, "kind">, workspace: Workspace): Workspace {
  return kind === "dataset"
    ? { ...workspace, budget: new Budget({ ...workspace.budget.limits, maxProcess: REMOTE_MONTHS_AT_ONCE }) }
    : workspace;
}

async function openDumps(
  workspace: Workspace,
  { inputs: given, pulls, stallMs }: InputScope & { kind: "dumps" },
  choice: Choice,
): Promise<InputSource> {
  const downloads = await startDownloads(workspace, stallMs);
  return {
    isColumnar: false,
    find: (types) => findInputs({ ...choice, given, types, pulls }, downloads),
    async announce(inputs, { readsAgain }): Promise<void> {
      const months = inputs.flatMap(({ dump: { month, type }, isOnDisk }) =>
        month && !isOnDisk && downloads.catalog.has(type, month) ? [{ month, type }] : []
      );
      if (!pulls || months.length === 0) return;
      const staying = "Each stays on disk between the passes while three times its size is free";
      if (readsAgain) {
        log.warn`this reads these ${months.length} dumps twice. ${staying}; the others are downloaded twice`;
      }
      await announceDownloads(downloads, months);
    },
    [Symbol.asyncDispose]: () => downloads[Symbol.asyncDispose](),
  };
}

async function openDataset(
  workspace: Workspace,
  address: DatasetAddress,
  { types, selection: { period } }: Question,
  choice: Choice,
): Promise<InputSource> {
  const { RemoteDataset } = await import("../hub/remote-dataset.ts");
  const dataset = await RemoteDataset.open(workspace, address);
  await dataset.warnOfGaps(types, period);
  const inputs = dataset.within(period).map(({ label, dump, part }): Input => ({
    ...inputOf(dump, choice),
    label,
    remote: part,
  }));
  return {
    isColumnar: true,
    find: (types) => ({ inputs: inputs.filter(({ dump }) => types.includes(dump.type)), failures: [], unread: [] }),
    announce: () => Promise.resolve(),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

export function openInputs(
  workspace: Workspace,
  scope: InputScope,
  question: Question,
  choice: Choice,
): Promise<InputSource> {
  return scope.kind === "dumps"
    ? openDumps(workspace, scope, choice)
    : openDataset(workspace, scope.address, question, choice);
}

/** Those that the question reads first. It names the files that are not read, and throws if there is no input at all. */
export function firstInputs(source: InputSource, scope: InputScope, question: Question): FoundInputs {
  const types = typesReadBy(question);
  const found = source.find(types);
  warnOfUnread(found.unread);
  if (found.inputs.length + found.failures.length > 0) return found;
  if (scope.kind === "dataset") {
    throw new NoDataError(`${scope.address.repo} has no ${types.join(" or ")} there, or none of that time`);
  }
  throw new NoDataError(`no dump of ${types.join(" or ")} in ${scope.inputs.map(({ text }) => text).join(", ")}`);
}
