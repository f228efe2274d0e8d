import { everyCommand, type Flag, type Outline, quoted, type Suggestions } from "./outline.ts";

const functionOf = ({ path }: Outline): string => `_${path.replaceAll(" ", "_")}`;

function action(suggestions: Suggestions): string {
  if (typeof suggestions === "string") return { files: "_files", folders: "_files -/" }[suggestions];
  return `(${suggestions.join(" ")})`;
}

function specs({ names, description, suggestions }: Flag): string[] {
  const help = `[${description.replace(/[\\[\]:]/g, "\\$&")}]`;
  return names.map((name) => {
    if (!suggestions) return quoted(`${name}${help}`);
    const valueMark = name.startsWith("--") ? "=" : "+";
    return quoted(`*${name}${valueMark}${help}:value:${action(suggestions)}`);
  });
}

function body({ operands, commands }: Outline, flags: Flag[]): string {
  const parse = ["_arguments -S", '"${_arctic_flags[@]}"', ...flags.flatMap(specs)].join(" \\\n    ");
  const leaf = `${parse} \\\n    ${quoted(`*:argument:${action(operands)}`)}`;
  if (commands.length === 0) return leaf;
  return `local context state state_descr line
  local -A opt_args
  local -a subcommands=(
    ${commands.map(({ name, description }) => quoted(`${name}:${description}`)).join("\n    ")}
  )
  ${parse} \\
    '(-): :->command' '(-)*:: :->rest' && return
  case $state:$words[1] in
    command:*) _describe command subcommands ;;
    ${commands.map((command) => `rest:${command.name}) ${functionOf(command)} ;;`).join("\n    ")}
    rest:*) ${leaf} ;;
  esac`;
}

export function zshScript(root: Outline): string {
  const functions = everyCommand(root).map((command) =>
    `${functionOf(command)}() {\n  ${body(command, command === root ? [] : command.flags)}\n}`
  );
  return `#compdef arctic

typeset -ga _arctic_flags
_arctic_flags=(
  ${root.flags.flatMap(specs).join("\n  ")}
)

${functions.join("\n\n")}

# As a file in $fpath, this script is the first call.
if [[ $funcstack[1] == _arctic ]]; then _arctic "$@"; else compdef _arctic arctic; fi
`;
}
