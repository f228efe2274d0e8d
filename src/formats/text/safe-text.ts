// deno-lint-ignore-file no-control-regex

const CONTROL_PICTURES = 0x2400;

function picture(control: string): string {
  const code = control.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
}

/** Shows the controls that a terminal would obey as symbols. Tabs and line ends stay. */
export function safeText(text: string): string {
  return text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)/g, picture);
}

/** Safe text on one line, without the marks that would reverse its neighbours. */
export function safeLine(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  return safeText(text.replace(/[\t\n\r\u2028\u2029]+/g, " ").replace(/[\u202a-\u202e\u2066-\u2069]/g, ""));
}
