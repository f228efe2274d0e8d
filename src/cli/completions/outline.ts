// What a shell needs to know of the command tree.

import type { CommandUnknownOpts } from "@commander-js/extra-typings";

/** What to suggest for a value. An empty list is free text. */
export type Suggestions = readonly string[] | "files" | "folders";

export interface Flag {
  names: string[];
  description: string;
  /** Undefined for a flag that takes no value. */
  suggestions?: Suggestions;
}

export interface Outline {
  name: string;
  /** Such as `arctic sub info`. */
  path: string;
  description: string;
  /** The root's flags apply to every command. */
  flags: Flag[];
  operands: Suggestions;
  commands: Outline[];
}

/** The parser's choices, if any. Otherwise the placeholder in the help, such as `<dir>`, tells if it is a path. */
function suggestionsFor(placeholder: string, parser?: object): Suggestions {
  if (parser && "choices" in parser) return parser.choices as string[];
  if (placeholder === "dir") return "folders";
  return /^(\w*file|inputs|torrent|scope)$/.test(placeholder) ? "files" : [];
}

export function outline(command: CommandUnknownOpts, parent?: string): Outline {
  const path = parent ? `${parent} ${command.name()}` : command.name();
  const [operand] = command.registeredArguments;
  const options = command.createHelp().visibleOptions(command).filter(({ long }) => !parent || long !== "--help");
  return {
    name: command.name(),
    path,
    description: command.summary() || command.description(),
    flags: options.map(({ short, long, description, flags, parseArg }) => {
      const placeholder = /<(.*)>/.exec(flags)?.[1];
      const names = [short, long].filter((name) => name !== undefined);
      return { names, description, suggestions: placeholder ? suggestionsFor(placeholder, parseArg) : undefined };
    }),
    operands: operand ? suggestionsFor(operand.name(), operand.parseArg) : [],
    commands: command.commands.map((inner) => outline(inner, path)),
  };
}

/** The command and all that are under it. */
export function everyCommand(command: Outline): Outline[] {
  return [command, ...command.commands.flatMap(everyCommand)];
}

/** For bash and zsh. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
