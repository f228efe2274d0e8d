import { everyCommand, type Flag, type Outline, quoted, type Suggestions } from "./outline.ts";

const flagNames = (flags: Flag[]): string => flags.flatMap(({ names }) => names).join(" ");

function suggesting(suggestions: Suggestions, commands: string[] = []): string {
  const isPath = typeof suggestions === "string";
  const words = isPath ? commands : [...commands, ...suggestions];
  const paths = isPath ? suggestions : "";
  return `words=${quoted(words.join(" "))} paths=${paths}`;
}

export function bashScript(root: Outline): string {
  const all = everyCommand(root);
  const commands = all.map(({ path, flags, operands, commands }) => {
    const own = path === root.path ? "" : flagNames(flags);
    return `    ${quoted(path)}) flags=${quoted(own)} ${suggesting(operands, commands.map(({ name }) => name))} ;;`;
  });
  const values = all.flatMap(({ path, flags }) =>
    flags.flatMap(({ names, suggestions }) => {
      const patterns = names.map((name) => path === root.path ? `*${quoted(` ${name}`)}` : quoted(`${path} ${name}`));
      return suggestions ? [`    ${patterns.join(" | ")}) ${suggesting(suggestions)} ;;`] : [];
    })
  );
  return `_arctic_command() {
  case $1 in
${commands.join("\n")}
    *) return 1 ;;
  esac
}

_arctic_value() {
  case $1 in
${values.join("\n")}
    *) return 1 ;;
  esac
}

_arctic() {
  local at=arctic typed=\${COMP_WORDS[COMP_CWORD]} awaiting= word words flags paths
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    # bash splits --output=json into three words.
    if [[ $awaiting ]]; then [[ $word == = ]] || awaiting=
    elif _arctic_value "$at $word"; then awaiting=$word
    elif _arctic_command "$at $word"; then at="$at $word"
    fi
  done
  _arctic_command "$at"
  if [[ $awaiting ]]; then
    _arctic_value "$at $awaiting"
    typed=\${typed#=}
  elif [[ $typed == -* ]]; then
    words="$flags ${flagNames(root.flags)}" paths=
  fi
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
  # bash 3 has no compopt, and offers files wherever nothing else fits.
  [[ $paths == files ]] || compopt +o default 2>/dev/null
  [[ $paths != folders ]] || compopt -o dirnames 2>/dev/null
  return 0
}

complete -o default -F _arctic arctic
`;
}
