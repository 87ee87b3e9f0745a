import { ColibriError } from "../../../../ground/protocol/errors.ts";

/** Writes to a system directory, and words a lack of permission with what to do about it. */
export function needingAccess(advice: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    const { code = "", path, dest } = error as NodeJS.ErrnoException & { dest?: string };
    if (!["EACCES", "EPERM", "EROFS"].includes(code)) throw error;
    throw new ColibriError("FORBIDDEN", `No permission to write ${dest ?? path}. ${advice}`);
  }
}
