// Goes through an extraction's inputs in the order that lets the newest copy of each record win: other files one by
// one, and then the monthly dumps side by side, since two months share no record.

import type { Engine } from "../../engine/engine.ts";
import { compareNewestFirst } from "../../engine/sources/part.ts";
import { otherType, type RecordType } from "../../records/schema.ts";
import { log } from "../../runtime/log.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import { spellCount } from "../../runtime/wording.ts";
import { isPipe } from "../../store/same-source.ts";
import { type Room, runMonthJobs, type WithRoom } from "../month-jobs.ts";
import type { Workspace } from "../workspace.ts";
import { InputChain, type InputFacts } from "./input-chain.ts";
import { everyReading, type Input } from "./inputs.ts";

/** Does a pass's work on one input, which it reads through `chain` if it must. */
export type Visit<Result extends InputFacts> = (input: Input, chain: InputChain, room: Room) => Promise<Result>;

const newestFirst = (a: Input, b: Input): number =>
  compareNewestFirst({ kind: "file", name: a.place }, { kind: "file", name: b.place });

export async function traverse<Result extends InputFacts>(
  workspace: Workspace,
  engine: Engine,
  inputs: Input[],
  visit: Visit<Result>,
  onOutcome: OnOutcome<Result>,
): Promise<void> {
  const files = inputs.filter(({ dump }) => !dump.month).sort(newestFirst);
  const months = inputs.filter(({ dump }) => dump.month);
  using chains = new DisposableStack();
  const chainOfFiles = (type: RecordType): InputChain => {
    const last = everyReading([...files, ...months]).findLast(({ dump }) => dump.type === type);
    return chains.use(new InputChain(engine, last));
  };
  const ofFiles = { comments: chainOfFiles("comments"), submissions: chainOfFiles("submissions") };

  const visitOne = async (input: Input, chain: InputChain, withRoom?: WithRoom): Promise<InputFacts | undefined> => {
    let facts: InputFacts | undefined;
    await attempt({ signal: workspace.signal, onOutcome }, input.label, async () => {
      try {
        const result = await (withRoom
          ? withRoom((room) => visit(input, chain, room))
          : visit(input, chain, { mayDrop: true }));
        chain.add(input, result);
        facts = result;
        return result;
      } catch (error) {
        chain.addFailure(input, error);
        throw error;
      }
    });
    return facts;
  };
  const visitBothTypes = async (input: Input, chain: InputChain, withRoom?: WithRoom): Promise<void> => {
    const { otherRecords } = await visitOne(input, chain, withRoom) ?? {};
    const { sequel, dump, label } = input;
    if (!otherRecords) return;
    const others = `${spellCount(otherRecords)} ${otherType(dump.type)}`;
    if (!sequel) {
      log.warn`${label}: passed over its ${others}`;
      return;
    }
    if (isPipe(dump.identity)) {
      return await onOutcome({
        label,
        error: new Error(`its ${others} take a second reading, which a pipe does not allow`),
      });
    }
    // The files' chain is closed to additions once the months, which run side by side, have begun.
    const older = ofFiles[sequel.dump.type];
    using ownChain = dump.month ? new InputChain(engine, sequel, older) : undefined;
    await visitOne(sequel, ownChain ?? older);
  };

  for (const input of files) await visitBothTypes(input, ofFiles[input.dump.type]);
  const editions = Map.groupBy(months, ({ dump }) => `${dump.month} ${dump.type}`);
  await runMonthJobs(workspace, [...editions.values()], async (ofOneMonth, withRoom) => {
    ofOneMonth.sort(newestFirst);
    using chain = new InputChain(engine, ofOneMonth.at(-1), ofFiles[ofOneMonth[0].dump.type]);
    for (const input of ofOneMonth) await visitBothTypes(input, chain, withRoom);
  });
}
