import { ROOT } from "./launch.ts";

/** Runs a program in the checkout, and returns what it printed. */
export async function runProgram(program: string, ...args: string[]): Promise<string> {
  const { success, stdout } = await new Deno.Command(program, { args, cwd: ROOT, stderr: "inherit" }).output();
  if (!success) throw new Error(`${program} ${args.join(" ")} failed`);
  return new TextDecoder().decode(stdout).trim();
}

export const deno = (...args: string[]): Promise<string> => runProgram(Deno.execPath(), ...args);
