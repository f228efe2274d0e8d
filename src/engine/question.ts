// Turns a question into a chain of steps over some records. Most questions need none, and are then one plan.
//
//     matches -> conditions on context -> some of each group -> whole threads -> sort -> context

import { TERM_PLACES } from "../records/derived-fields.ts";
import { CONTEXT_FIELDS, MATCHED, RECORD_TYPES, type RecordType } from "../records/schema.ts";
import { UsageError } from "../runtime/errors.ts";
import type { MissingContext } from "./context/context.ts";
import { limitOf, type Sink } from "./plan.ts";
import { type Consumer, consumerOf, type Pass, type Records } from "./reading.ts";
import type { Condition } from "./select/condition-syntax.ts";
import { hasTextRule, rewritingOf, type Selection, withMatching } from "./select/selection.ts";
import { withFoundFlags } from "./select/unmatched.ts";
import { fieldsReadBy, projectionFor } from "./sinks/projection.ts";
import type { SortKey } from "./sort/keyed-rows.ts";
import type { Order } from "./sort/order.ts";
import { tallied, Tally } from "./tally.ts";
import { FoundThreads, THREADS_SINK, widenToThreads } from "./threads.ts";

export interface Question {
  types: readonly RecordType[];
  selection: Selection;
  /** Give the whole threads of the matches. */
  wholeThreads?: boolean;
  sort?: SortKey[];
  /** At most `take` of each group: the first by `sort`, or else those that the seed draws. */
  sampling?: { per: string[]; take: number; seed: number };
}

export const NO_TERMS = "matched and term need a rule on text, such as --word";

/** The fields that the question reads, beside those that its sink does. */
export function fieldsNamedIn({ selection: { conditions = [] }, sort = [], sampling }: Question): string[] {
  return [...[...conditions, ...sort].map(({ field }) => field), ...sampling?.per ?? []];
}

export function refuseTermsWithoutRule(question: Question, fields: string[]): void {
  const namesTerms = [...fields, ...fieldsNamedIn(question)].includes(MATCHED);
  if (namesTerms && !hasTextRule(question.selection)) throw new UsageError(NO_TERMS);
}

function heldFields({ shapes }: Pick<Records, "shapes">): string[] {
  const inTypeOrder = RECORD_TYPES.flatMap((type) => shapes.filter((shape) => shape.type === type));
  return [...new Set(inTypeOrder.flatMap(({ fields }) => fields))];
}

/** Those that can be in the answer. */
export function typesReadBy({ types, wholeThreads }: Question): readonly RecordType[] {
  return wholeThreads ? RECORD_TYPES : types;
}

export function noneMissing(): MissingContext {
  return { submission: 0, parent: 0, depth: 0 };
}

export function withFound(question: Question): Question {
  return { ...question, selection: withFoundFlags(question.selection) };
}

export class Answering {
  readonly missing = noneMissing();
  /** Of the pass that applies the selection by which the records are in the answer. */
  readonly tallies: Record<RecordType, Tally> = { comments: new Tally(), submissions: new Tally() };

  constructor(readonly records: Records, readonly question: Question) {}

  #contextAmong(fields: string[]): string[] {
    return CONTEXT_FIELDS.filter((name) => fields.includes(name) && !this.records.storedContext.includes(name));
  }

  #fieldsReadBy(sink: Sink): string[] {
    return fieldsReadBy(sink, heldFields(this.records));
  }

  /** Whether the sink takes the records straight from their source. */
  isOnePlan(sink: Sink): boolean {
    const { sort, sampling, selection: { conditions = [] } } = this.question;
    return !this.readsAgain(sink) && !sort?.length && !sampling &&
      !conditions.some((condition) => this.#isLate(condition));
  }

  /** Whether it reads the records more than once. */
  readsAgain(sink: Sink): boolean {
    const fields = [...this.#fieldsReadBy(sink), ...fieldsNamedIn(this.question)];
    return Boolean(this.question.wholeThreads) || this.#contextAmong(fields).length > 0;
  }

  /** It looks up what the consumer's sink reads. */
  #withContext(upstream: Pass): Pass {
    return async (consumer) => {
      const fields = this.#contextAmong(this.#fieldsReadBy(consumer.sink));
      if (fields.length === 0) return await upstream(consumer);
      const { withContext } = await import("./context/context.ts");
      const { records, missing, question: { selection } } = this;
      await withContext(upstream, { records, fields, missing, rewriting: rewritingOf(selection) })(consumer);
    };
  }

  #meeting(upstream: Pass, conditions: Condition[]): Pass {
    if (conditions.length === 0) return upstream;
    const selection = { conditions };
    const { pool } = this.records.engine;
    return (consumer) =>
      upstream({
        sink: { kind: "rows", ...projectionFor(consumer.sink, conditions.map(({ field }) => field)) },
        get wantsMore(): boolean {
          return consumer.wantsMore;
        },
        take: async ({ batch }) =>
          batch && await consumer.take(await pool.select("readBatch", selection, { batch, sink: consumer.sink })),
      });
  }

  async #inOrder(upstream: Pass, order: Order): Promise<Pass> {
    const { inOrder } = await import("./sort/order.ts");
    return inOrder(this.records.engine, upstream, order, heldFields(this.records));
  }

  /** A condition on what other steps work out cannot be a rule of the plan. */
  #isLate({ field }: Condition): boolean {
    return field === MATCHED || this.#contextAmong([field]).length > 0;
  }

  #tallied(consumer: Consumer): Consumer {
    return tallied(consumer, { add: (result) => result.type && this.tallies[result.type].add(result) });
  }

  /** A search for threads comes before the reading that `isFinal`, and is neither sorted nor counted. */
  async #read(
    { types, selection: whole, sort = [], sampling }: Question,
    consumer: Consumer,
    { isFinal }: { isFinal: boolean },
  ): Promise<void> {
    const { records } = this;
    const { late = [], early } = Object.groupBy(
      whole.conditions ?? [],
      (condition) => this.#isLate(condition) ? "late" : "early",
    );
    let selection = late.length ? { ...whole, conditions: early } : whole;
    let passes = 0;
    const plain: Pass = (consumer) =>
      records.read(types, selection, isFinal && passes++ === 0 ? this.#tallied(consumer) : consumer);
    const order = isFinal && sort.length ? { groups: [], sort, take: limitOf(consumer.sink) } : undefined;
    const deciding = fieldsNamedIn({
      types,
      selection: { conditions: late },
      sort: order || sampling ? sort : [],
      sampling,
    });
    // Context is looked up last, and so for the fewest rows, unless it decides which those are.
    const isContextFirst = this.#contextAmong(deciding).length > 0;

    if (order?.take && records.isColumnar && late.length === 0 && !sampling && !isContextFirst) {
      selection = await (await import("./sort/order.ts")).narrowToLeaders(selection, order, plain);
    }
    let reading = this.#meeting(isContextFirst ? this.#withContext(plain) : plain, late);
    if (sampling) {
      const { per: groups, take, seed } = sampling;
      reading = await this.#inOrder(reading, { groups, sort, take, seed: sort.length ? undefined : seed });
    }
    if (order) reading = await this.#inOrder(reading, order);
    await (isContextFirst ? reading : this.#withContext(reading))(consumer);
  }

  readonly read: Pass = async (consumer) => {
    const { types, wholeThreads, sort, selection: asked } = this.question;
    const fields = [...this.#fieldsReadBy(consumer.sink), ...fieldsNamedIn(this.question)];
    const namesTerms = fields.includes(MATCHED) || fields.includes(TERM_PLACES);
    const question = namesTerms ? { ...this.question, selection: withMatching(asked) } : this.question;
    if (!wholeThreads) return await this.#read(question, consumer, { isFinal: true });

    const search = (found: FoundThreads): Promise<void> =>
      this.#read(question, consumerOf(THREADS_SINK, (result) => found.add(result)), { isFinal: false });
    const conditions = asked.conditions?.filter((condition) => !this.#isLate(condition));
    const selection = await widenToThreads({ ...question.selection, conditions }, types, search);
    await this.#read({ types: RECORD_TYPES, selection, sort }, consumer, { isFinal: true });
  };
}
