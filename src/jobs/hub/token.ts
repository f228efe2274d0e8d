import { UsageError } from "../../runtime/errors.ts";
import { readTextIfExists } from "../../runtime/files.ts";
import type { Workspace } from "../workspace.ts";

export function readToken({ services: { hubToken } }: Workspace): string | undefined {
  const token = (hubToken.value ?? readTextIfExists(hubToken.path))?.trim();
  if (!token) return undefined;
  if (/^hf_[!-~]+$/.test(token)) return token;
  throw new UsageError(
    `${hubToken.value ? "HF_TOKEN" : hubToken.path} is not a Hugging Face token, which starts with hf_`,
  );
}
