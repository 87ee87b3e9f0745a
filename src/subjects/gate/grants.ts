import { randomId } from "../../ground/host/ids.ts";
import type { Tx } from "../../ground/ledger/ledger.ts";
import type { Reader } from "../../ground/ledger/sql.ts";
import type { Grant, Need } from "../../ground/protocol/methods/gate.ts";
import { findByPrefix, ID_LENGTH } from "./by-prefix.ts";

interface GrantRow extends Need {
  id: string;
  task: string | null;
  repo: string | null;
  granted_by: string;
  granted_at: number;
  expires_at: number | null;
}

/** Whom a grant is for, or who is asking. */
type Holder = Pick<GrantRow, "task" | "repo">;

const IN_FORCE = "coalesce(expires_at > $now, true)";

function viewOf({ id, key, text, task, repo, granted_by, granted_at, expires_at }: GrantRow): Grant {
  return {
    ...{ id, key, text },
    taskId: task ?? undefined,
    repo: repo ?? undefined,
    grantedBy: granted_by,
    grantedAt: granted_at,
    expiresAt: expires_at ?? undefined,
  };
}

export function isGranted(reader: Reader, { key }: Need, { task, repo }: Holder, now: number): boolean {
  const matching = `SELECT 1 FROM grants WHERE key = $key AND (task = $task OR repo = $repo) AND ${IN_FORCE}`;
  return reader.get(matching, { key, task, repo, now }) !== undefined;
}

export function addGrant(tx: Tx, need: Need, holder: Holder, by: string, lastsMs: number | undefined): Grant {
  const expires_at = lastsMs === undefined ? null : tx.now + Math.round(lastsMs);
  const row: GrantRow = { id: randomId(ID_LENGTH), ...need, ...holder, granted_by: by, granted_at: tx.now, expires_at };
  // With two grants of one effect, revoking the one that is listed first would leave it granted.
  tx.run("DELETE FROM grants WHERE key = $key AND task IS $task AND repo IS $repo", row);
  tx.run(
    `INSERT INTO grants (id, key, text, task, repo, granted_by, granted_at, expires_at)
     VALUES ($id, $key, $text, $task, $repo, $granted_by, $granted_at, $expires_at)`,
    row,
  );
  tx.emit("grant.added", { grant: viewOf(row) });
  return viewOf(row);
}

export function listGrants(reader: Reader, now: number): Grant[] {
  return reader.all<GrantRow>(`SELECT * FROM grants WHERE ${IN_FORCE} ORDER BY rowid`, { now }).map(viewOf);
}

export function revokeGrant(tx: Tx, id: string, by: string): Grant {
  const grant = viewOf(findByPrefix<GrantRow>(tx, "grant", id));
  tx.run("DELETE FROM grants WHERE id = ?", grant.id);
  tx.emit("grant.revoked", { grant, by });
  return grant;
}
