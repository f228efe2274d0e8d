export type Problem = {
  /** A unit's label, a dump's name, or "index". */
  subject: string;
  problem: string;
  remedy: string;
};

export const REPAIR = "arctic check --repair";
