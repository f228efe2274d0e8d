import { bashScript } from "../completions/bash.ts";
import { fishScript } from "../completions/fish.ts";
import { outline } from "../completions/outline.ts";
import { zshScript } from "../completions/zsh.ts";
import type { Context } from "../context.ts";
import { buildTree } from "../tree.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export async function run(context: Context, { shell }: { shell: keyof typeof SCRIPTS }): Promise<void> {
  const commands = outline(buildTree(() => {}));
  await context.print(SCRIPTS[shell](commands));
}
