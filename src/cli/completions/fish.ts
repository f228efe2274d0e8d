import { everyCommand, type Outline, type Suggestions } from "./outline.ts";

const quoted = (text: string): string => `'${text.replace(/[\\']/g, "\\$&")}'`;

function suggesting(suggestions: Suggestions): string {
  if (suggestions === "files") return "-F";
  const words = suggestions === "folders" ? "(__fish_complete_directories (commandline -ct))" : suggestions.join(" ");
  return `-f -a ${quoted(words)}`;
}

function rules({ path, flags, operands, commands }: Outline, isRoot: boolean): string[] {
  const here = `complete -c arctic -n "__arctic_at ${quoted(path)}"`;
  return [
    `${here} ${suggesting(operands)}`,
    ...commands.map(({ name, description }) => `${here} -a ${name} -d ${quoted(description)}`),
    ...flags.map(({ names, description, suggestions }) =>
      [
        isRoot ? "complete -c arctic" : here,
        ...names.map((name) => name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`),
        ...suggestions ? ["-r", suggesting(suggestions)] : [],
        `-d ${quoted(description)}`,
      ].join(" ")
    ),
  ];
}

export function fishScript(root: Outline): string {
  const all = everyCommand(root);
  const valued = new Set(
    all.flatMap(({ flags }) => flags).flatMap(({ names, suggestions }) => suggestions ? names : []),
  );
  return `function __arctic_at
    set -l at arctic
    set -l awaiting 0
    for word in (commandline -opc)[2..]
        if test $awaiting = 1
            set awaiting 0
        else if contains -- $word ${[...valued].join(" ")}
            set awaiting 1
        else if contains -- "$at $word" ${all.map(({ path }) => quoted(path)).join(" ")}
            set at "$at $word"
        end
    end
    test $at = $argv[1]
end

${all.flatMap((command) => rules(command, command === root)).join("\n")}
`;
}
